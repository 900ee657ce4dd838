package plan

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// OneLine keeps names and tags from the cloud from moving the cursor, forging a
// line or reversing the text around them.
func OneLine(text string) string {
	var clean strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			clean.WriteRune(r)
		} else {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return clean.String()
}

// Activity says what is happening to r, or "" if nothing is.
func Activity(r *pb.Resource) string {
	doing := r.GetClaim().GetDoing()
	if r.GetClaim().GetPrepares() != "" {
		doing = cmp.Or(doing, "started")
	}
	switch status := r.GetStatus(); {
	case status == pb.Status_STATUS_GONE && r.GetDetail() != "":
		return r.GetDetail()
	case status == pb.Status_STATUS_GONE && doing != "":
		return "done"
	case status == pb.Status_STATUS_GONE:
		return "gone"
	case status == pb.Status_STATUS_BLOCKED:
		return "held up"
	case status != pb.Status_STATUS_DELETING:
		return ""
	case r.GetDetail() != "":
		return "waiting for " + r.GetDetail()
	}
	return cmp.Or(doing, "deleting")
}

// Summarize names the resources of one step.
func Summarize(resources []*pb.Resource) string {
	if len(resources) == 1 {
		return Label(resources[0])
	}
	return fmt.Sprintf("%s and %d more", Label(resources[0]), len(resources)-1)
}

// Tally counts the resources that go, without the work that only prepares for that.
func Tally(resources iter.Seq[*pb.Resource]) (gone, total int) {
	for r := range resources {
		if Doomed(r) && r.GetClaim().GetPrepares() == "" {
			total++
			if Gone(r) {
				gone++
			}
		}
	}
	return gone, total
}

// TallyOf is Tally as a message.
func TallyOf(resources iter.Seq[*pb.Resource]) *pb.Tally {
	gone, total := Tally(resources)
	return &pb.Tally{Gone: int32(gone), Total: int32(total)}
}

// Stays reports whether r is there and is not to go.
func Stays(r *pb.Resource) bool { return !Doomed(r) && !Gone(r) }

// Unchecked is all that a receipt cannot vouch for: what decom gave up on, and what it did not look at.
func Unchecked(d *pb.Deletion) []string { return append(endings(d, true), d.GetUnchecked()...) }

// Interventions are where decom went around a manager, such as each finalizer that it released.
func Interventions(d *pb.Deletion) []string { return endings(d, false) }

func endings(d *pb.Deletion, givenUp bool) (notes []string) {
	for _, r := range d.GetResources() {
		// Stored receipts have only these words to tell by.
		if Gone(r) && r.GetDetail() != "" && strings.HasPrefix(r.GetDetail(), "gave up") == givenUp {
			notes = append(notes, Label(r)+": "+r.GetDetail())
		}
	}
	return notes
}

// Advice is what to do about a blocker, in words that lead up to its command if it has one.
func Advice(blocker *pb.Blocker) string {
	switch {
	case len(blocker.GetFlags()) > 0:
		return blocker.GetRemedy() + ":"
	case blocker.GetCommand() != "":
		return cmp.Or(blocker.GetRemedy(), "clear that cause") + ", then:"
	default:
		return blocker.GetRemedy()
	}
}

// Span is a duration to the second.
func Span(d time.Duration) string { return max(d, 0).Round(time.Second).String() }

var consonantAndY = regexp.MustCompile(`[^aeiou]y$`)

// Count is a number with its noun.
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ss"), strings.HasSuffix(noun, "ch"):
		noun += "es"
	case consonantAndY.MatchString(noun):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case !strings.HasSuffix(noun, "s"):
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
