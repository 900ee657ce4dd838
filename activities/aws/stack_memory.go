package aws

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"github.com/decom-project/decom/activities"
	pb "github.com/decom-project/decom/api/decom/v1"
	"github.com/decom-project/decom/plan"
)

// stackMemory spares a rescan the reads whose answers the stack listing proves
// unchanged. Members, templates and imports change only in a stack operation,
// and each of those shows in the listing. Plans, verifying scans and the checks
// before a delete never use it.
type stackMemory struct {
	contents map[stackVersion]stackContents
	// imports are by exporting stack, and hold while no stack is new, changed or changing.
	imports map[string][]stackImport
	stacks  map[string]stackVersion // by name, when imports was last checked
	mu      sync.Mutex
}

type stackVersion struct {
	id, updated string
	status      cfntypes.StackStatus
}

type stackContents struct {
	members  []member
	template template
}

func versionOf(stack cfntypes.Stack) stackVersion {
	return stackVersion{str(stack.StackId), stamp(stack.LastUpdatedTime), stack.StackStatus}
}

// settled leaves out failed states too, since a second failure looks like the first.
func (v stackVersion) settled() bool { return strings.HasSuffix(string(v.status), "_COMPLETE") }

// mayRecall is false after a refusal too, which may mean that what was remembered was a stale read.
func mayRecall(scan *activities.Scan) bool {
	return scan.Interim() && !scan.Refused()
}

// contentsOf is readStack for a scan.
func (s *Scope) contentsOf(ctx context.Context, scan *activities.Scan, stack cfntypes.Stack) ([]member, template, error) {
	version := versionOf(stack)
	s.memory.mu.Lock()
	known, recalled := s.memory.contents[version]
	s.memory.mu.Unlock()
	if recalled && mayRecall(scan) {
		return slices.Clone(known.members), known.template, nil
	}
	members, read, err := s.readStack(ctx, version.id)
	if err == nil && read.text != "" && version.settled() {
		s.memory.mu.Lock()
		defer s.memory.mu.Unlock()
		if s.memory.stacks[str(stack.StackName)] == version {
			s.memory.contents[version] = stackContents{slices.Clone(members), read}
		}
	}
	return members, read, err
}

// importsIn is importsOf for a scan.
func (s *Scope) importsIn(ctx context.Context, scan *activities.Scan, stack cfntypes.Stack) ([]stackImport, error) {
	s.memory.mu.Lock()
	// If a stack changes during the read, this map is dropped with what is put into it.
	valid := s.memory.imports
	imports, recalled := valid[str(stack.StackId)]
	// Where an importer is missing, only its exports are asked about again, and not even those if it was seen to go.
	gone := slices.DeleteFunc(slices.Clone(imports), func(i stackImport) bool { return s.memory.stacks[i.importer].id != "" })
	s.memory.mu.Unlock()
	if !recalled || !mayRecall(scan) {
		imports = nil
	} else {
		doubted := mapped(slices.DeleteFunc(slices.Clone(gone), func(i stackImport) bool { return sawGo(scan, i.importer) }), func(i stackImport) string { return i.export })
		imports = slices.DeleteFunc(slices.Clone(imports), func(i stackImport) bool { return slices.Contains(doubted, i.export) || slices.Contains(gone, i) })
		stack.Outputs = slices.DeleteFunc(slices.Clone(stack.Outputs), func(o cfntypes.Output) bool { return !slices.Contains(doubted, str(o.ExportName)) })
	}
	read, err := s.importsOf(ctx, stack)
	if err != nil {
		return nil, err
	}
	imports = append(imports, read...)
	slices.SortStableFunc(imports, func(a, b stackImport) int { return strings.Compare(a.export, b.export) })
	s.memory.mu.Lock()
	defer s.memory.mu.Unlock()
	if valid != nil {
		valid[str(stack.StackId)] = imports
	}
	return imports, nil
}

func sawGo(scan *activities.Scan, stack string) bool {
	return slices.ContainsFunc(scan.EverRecorded(StackKind), func(r *pb.Resource) bool { return r.GetName() == stack && plan.Gone(r) })
}

// note forgets what a new listing no longer vouches for.
func (m *stackMemory) note(listing []cfntypes.Stack) {
	m.mu.Lock()
	defer m.mu.Unlock()
	stacks, current, listed := map[string]stackVersion{}, map[stackVersion]bool{}, map[string]bool{}
	var changed, changing bool
	for _, stack := range listing {
		now, was := versionOf(stack), m.stacks[str(stack.StackName)]
		stacks[str(stack.StackName)], current[now], listed[now.id] = now, true, true
		// A deletion adds no import.
		changing = changing || strings.HasSuffix(string(now.status), "_IN_PROGRESS") && now.status != cfntypes.StackStatusDeleteInProgress
		changed = changed || now != was && (now.id != was.id || now.updated != was.updated || now.status != cfntypes.StackStatusDeleteInProgress)
	}
	switch {
	case changing:
		m.imports = nil
	case changed || m.imports == nil:
		m.imports = map[string][]stackImport{}
	}
	if m.stacks = stacks; m.contents == nil {
		m.contents = map[stackVersion]stackContents{}
	}
	maps.DeleteFunc(m.contents, func(version stackVersion, _ stackContents) bool { return !current[version] })
	maps.DeleteFunc(m.imports, func(id string, _ []stackImport) bool { return !listed[id] })
}
