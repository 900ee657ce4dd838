package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
	"github.com/decom-project/decom/starter"
)

// section is a heading and its body, or nothing if there is no body.
func section(heading, body string) string {
	if body == "" {
		return ""
	}
	return "\n" + heading + "\n" + body
}

func planText(d *pb.Deletion) string {
	if d.GetState() == pb.State_STATE_NOT_FOUND {
		return receiptText(d)
	}
	text := bold.Render(oneLine("Plan for "+plan.Describe(d.GetTarget()))) + "\n"
	if flags := plan.Flags(d.GetOptions()); len(flags) > 0 {
		text += oneLine("with "+strings.Join(flags, " ")) + "\n"
	}
	gone, total := tally(d)
	heading := "Delete " + count(total-gone, "resource")
	if left := d.GetTimeLeft(); left != nil {
		heading += ", in about " + span(left.AsDuration())
	}
	text += section(bold.Render(heading+":"), drawTree(d))
	if total == gone && len(d.GetBlockers()) == 0 {
		text += "\nNothing is left to delete.\n"
	}
	return text + remarks(d)
}

// receiptText is for a deletion that has ended, or has got as far as it can.
func receiptText(d *pb.Deletion) string {
	gone, total := tally(d)
	what := oneLine(plan.Describe(d.GetTarget()))
	var headline string
	switch d.GetState() {
	case pb.State_STATE_NOT_FOUND, pb.State_STATE_FAILED:
		// The one line on standard error says it.
		return strings.TrimPrefix(remarks(d), "\n")
	case pb.State_STATE_DELETED:
		headline = good.Render("Deleted "+what) + ": nothing was left to delete."
		if d.GetStartedAt() != nil {
			took := span(d.GetEndedAt().AsTime().Sub(d.GetStartedAt().AsTime()))
			headline = good.Render("Deleted "+what) + fmt.Sprintf(": %s went in %s, and two more scans found nothing to delete.", count(gone, "resource"), took)
		}
	case pb.State_STATE_CANCELLED:
		headline = warning.Render("Cancelled the deletion of "+what) + ": nothing was changed."
		if d.GetStartedAt() != nil {
			headline = warning.Render("Cancelled the deletion of "+what) +
				fmt.Sprintf(": %d of %d resources had gone, and the cloud or the manager will finish any delete that it had begun.", gone, total)
		}
	default:
		headline = warning.Render("Not yet deleted: "+what) + fmt.Sprintf(": %d of %d resources have gone.", gone, total) +
			"\n" + strings.TrimSuffix(section(bold.Render("Still to go:"), drawTree(d)), "\n")
	}
	return strings.TrimSuffix(headline, "\n") + "\n" + remarks(d)
}

func (a *app) statusText(d *pb.Deletion) string {
	text := bold.Render(oneLine(d.GetId())) + ": " + stateLine(d) + "\n"
	if d.GetMessage() != "" {
		text += oneLine(d.GetMessage()) + "\n"
	}
	text += peopleText(d)
	var running, went table
	for _, r := range d.GetResources() {
		switch {
		case r.GetStatus() == pb.Status_STATUS_DELETING && !starter.Ended(d):
			running.add("  "+plan.Label(r), activity(r))
		case plan.Gone(r) && plan.Doomed(r) && starter.Ended(d):
			went.add("  "+plan.Label(r), r.GetGoneAt().AsTime().Local().Format(time.DateTime))
		}
	}
	text += section(bold.Render("Under way:"), running.String()) + section(bold.Render("Went:"), went.String()) + "\n"
	if !starter.Ended(d) && d.GetStartedAt() == nil {
		text += planText(d)
	} else {
		text += receiptText(d)
	}
	switch {
	case d.GetState() == pb.State_STATE_AWAITING_APPROVAL:
		text += "\nTo go ahead: decom approve " + oneLine(d.GetId()) + a.remote.flag() + "\n"
	case d.GetPaused() && plan.Early(d, time.Now()):
		text += "\nIt will begin only if decom serve is running.\n"
	case d.GetPaused():
		text += "\nTo resume: decom wait " + oneLine(d.GetId()) + a.remote.flag() + "\n"
	}
	return text
}

func peopleText(d *pb.Deletion) (text string) {
	for _, part := range [][2]string{
		{"Requested", d.GetRequestedBy()},
		{"Widened", strings.Join(d.GetWidenedBy(), ", ")},
		{"Rescheduled", d.GetRescheduledBy()},
		{"Approved", d.GetApprovedBy()},
		{"Cancelled", d.GetCancelledBy()},
	} {
		if deed, who := part[0], part[1]; who != "" {
			text += deed + " by " + oneLine(who) + "\n"
		}
	}
	return text
}

// remarks are what a person must not miss. Nothing in them is cut short.
func remarks(d *pb.Deletion) string {
	var around, kept, unproven, unchecked, notUndone table
	for _, r := range d.GetResources() {
		thing := "  " + r.GetKind() + " " + plan.Handle(r)
		switch {
		case plan.Gone(r):
		case r.GetFate() == pb.Fate_FATE_KEEP:
			kept.add(thing, phrases(r.GetReason(), monthly(r.GetMonthlyUsd())))
		case r.GetFate() == pb.Fate_FATE_UNPROVEN:
			unproven.add(thing, phrases(r.GetReason(), monthly(r.GetMonthlyUsd())))
		}
	}
	for _, note := range plan.Interventions(d) {
		around.add("  "+note, "")
	}
	for _, note := range plan.Unchecked(d) {
		unchecked.add("  "+note, "")
	}
	for _, note := range d.GetNotUndone() {
		notUndone.add("  "+note, "")
	}
	var notice string
	if d.GetNotice() != "" {
		notice = "\n" + warning.Render(oneLine(d.GetNotice())) + "\n"
	}
	return notice + section(bold.Render("Done in the manager's place:"), around.String()) +
		section(bold.Render("Kept:"), kept.String()) +
		section(bold.Render("Left alone, as nothing proves it the cluster's:"), unproven.String()) + costText(d) +
		section(bold.Render("Not checked:"), unchecked.String()) +
		section(warning.Render("Not undone:"), notUndone.String()) +
		blockersText(d)
}

func costText(d *pb.Deletion) string {
	cost := plan.MonthlyUSD(d.GetResources(), func(r *pb.Resource) bool { return !plan.Doomed(r) })
	if cost == 0 {
		return ""
	}
	return "\nWhat stays costs an estimated " + plan.Dollars(cost) + " a month at list prices.\n"
}

func blockersText(d *pb.Deletion) string {
	var text strings.Builder
	for _, blocker := range d.GetBlockers() {
		text.WriteString("  " + oneLine(blocker.GetMessage()) + "\n")
		advice := oneLine(plan.Advice(blocker))
		if blocker.GetCommand() != "" {
			advice += " " + bold.Render(oneLine(blocker.GetCommand()))
		}
		if advice != "" {
			text.WriteString("    " + advice + "\n")
		}
	}
	heading := "Blocked:"
	if d.GetStartedAt() == nil && plan.StopsEverything(d.GetBlockers()) {
		heading = "Blocked, and nothing is touched until this is settled:"
	}
	return section(warning.Render(heading), text.String())
}

func listText(deletions []*pb.Deletion) string {
	if len(deletions) == 0 {
		return "No deletions.\n"
	}
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "ID\tSTATE\tREQUESTED")
	for _, d := range deletions {
		fmt.Fprintf(columns, "%s\t%s\t%s\n", oneLine(d.GetId()), stateLine(d), d.GetRequestedAt().AsTime().Local().Format(time.DateTime))
	}
	columns.Flush()
	return text.String()
}
