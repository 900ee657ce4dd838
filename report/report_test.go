package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	renderer "github.com/yuin/goldmark/v2/renderer/html"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/decom-project/decom/api/decom/v1"
)

var zero = time.Date(2027, 1, 2, 3, 0, 0, 0, time.UTC)

func at(seconds int) *timestamppb.Timestamp {
	return timestamppb.New(zero.Add(time.Duration(seconds) * time.Second))
}

func went(name string, start, end int, waitedFor string) *pb.Resource {
	return &pb.Resource{
		Key: name, Kind: name, Id: name, Fate: pb.Fate_FATE_DELETE, Status: pb.Status_STATUS_GONE,
		StartedAt: at(start), GoneAt: at(end), WaitedFor: waitedFor,
	}
}

func TestCriticalPath(t *testing.T) {
	open := went("open", 11, 0, "nodes")
	open.Status, open.GoneAt = pb.Status_STATUS_BLOCKED, nil
	part := went("part", 0, 11, "")
	part.Fate, part.Parent = pb.Fate_FATE_WITH_PARENT, "nodes"
	for name, c := range map[string]struct {
		resources []*pb.Resource
		want      string
		inferred  bool
	}{
		"the record beats the times":   {[]*pb.Resource{went("nodes", 0, 10, ""), went("role", 0, 11, ""), went("plane", 12, 30, "nodes")}, "nodes plane", false},
		"an old receipt":               {[]*pb.Resource{went("nodes", 0, 10, ""), went("dns", 0, 20, ""), went("plane", 12, 30, "")}, "nodes plane", true},
		"a part that was noticed late": {[]*pb.Resource{went("nodes", 0, 10, ""), part, went("plane", 12, 30, "part")}, "nodes plane", false},
		"a circle":                     {[]*pb.Resource{went("a", 0, 1, "b"), went("b", 1, 2, "a")}, "a b", false},
		"steps that take no time":      {[]*pb.Resource{went("a", 0, 0, ""), went("b", 5, 5, "")}, "a b", true},
		"one that has not ended":       {[]*pb.Resource{went("nodes", 0, 10, ""), open}, "nodes open", false},
	} {
		drawn := newTimeline(&pb.Deletion{StartedAt: at(0), Resources: c.resources}, zero)
		var path []string
		for _, r := range drawn.Rows {
			if r.Critical {
				path = append(path, r.Kind)
			}
		}
		assert.Equal(t, c.want, strings.Join(path, " "), name)
		assert.Equal(t, c.inferred, drawn.Inferred, name)
	}
}

func hostile(text string, resources int) *pb.Deletion {
	d := &pb.Deletion{
		Id: text, Target: &pb.Target{Target: &pb.Target_Rancher{Rancher: &pb.Rancher{DisplayName: text, Manager: text}}}, StartedAt: at(0),
		Message: text, Notice: text, RequestedBy: text, WidenedBy: []string{text}, ApprovedBy: text, CancelledBy: text, Options: &pb.Options{Keep: []string{text}},
	}
	for i := range resources {
		gone := went(fmt.Sprint(i, text), i, i+1, "")
		gone.Name, gone.Detail, gone.Evidence = text, text, &pb.Evidence{Detail: text}
		d.Resources = append(d.Resources, gone, &pb.Resource{Kind: text, Id: text, Fate: pb.Fate_FATE_KEEP, Reason: text})
		d.Blockers = append(d.Blockers, &pb.Blocker{Message: text, Remedy: text, Command: text})
		d.Unchecked, d.NotUndone = append(d.Unchecked, text), append(d.NotUndone, text)
	}
	return d
}

func TestTextStaysText(t *testing.T) {
	d := hostile("`` ` \"><img src=x> [a](//x.invalid) http://x.invalid ~~gone~~\n\n# big\x1b[2J\u202e\xff`", 2)
	var page, summary, rendered strings.Builder
	require.NoError(t, HTML(&page, d, zero))
	require.NoError(t, Markdown(&summary, d, zero))
	source := []byte(summary.String())
	parsed := parser.New(parser.WithExtensions(extension.NewGFMParser())).Parse(source)
	require.NoError(t, renderer.New(renderer.WithExtensions(extension.NewGFMHTMLRenderer())).Render(&rendered, source, parsed))
	for _, html := range []string{page.String(), rendered.String()} {
		assert.Contains(t, html, `&lt;img src=x&gt; [a](//x.invalid) http://x.invalid ~~gone~~\n\n# big\x1b[2J\u202e`)
		assert.NotRegexp(t, "<img|<a |<del|<h1>big|raw HTML|\x1b|\u202e", html)
	}
}

func TestMarkdownIsBoundedAndCutsNoCommand(t *testing.T) {
	for _, text := range []string{strings.Repeat("é", 5000), strings.Repeat("`", 1999), strings.Repeat("x", 399)} {
		d := hostile(text, 100)
		d.Blockers[0].Command = "decom delete" + strings.Repeat(" --keep x", 1000)
		var summary strings.Builder
		require.NoError(t, Markdown(&summary, d, zero))
		assert.Less(t, summary.Len(), 64<<10)
		assert.Regexp(t, `and \d+ more`, summary.String())
		assert.NotContains(t, summary.String(), "decom delete")
	}
}

func TestEveryStateIsDrawnEvenWithNothingInIt(t *testing.T) {
	for state := range pb.State_name {
		var page, summary strings.Builder
		require.NoError(t, HTML(&page, &pb.Deletion{State: pb.State(state)}, zero))
		require.NoError(t, Markdown(&summary, &pb.Deletion{State: pb.State(state)}, zero))
		assert.Contains(t, page.String(), `<body class="`+pb.State(state).Name())
		assert.Contains(t, summary.String(), "Nothing")
	}
}
