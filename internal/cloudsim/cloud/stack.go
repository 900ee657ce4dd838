package cloud

import (
	"fmt"
	"slices"
	"time"
)

// Statuses of stacks and their members that the rules refer to.
const (
	CreateComplete   = "CREATE_COMPLETE"
	RollbackComplete = "ROLLBACK_COMPLETE"
	ReviewInProgress = "REVIEW_IN_PROGRESS"

	createInProgress   = "CREATE_IN_PROGRESS"
	rollbackInProgress = "ROLLBACK_IN_PROGRESS"
	deleteInProgress   = "DELETE_IN_PROGRESS"
	deleteComplete     = "DELETE_COMPLETE"
	deleteFailed       = "DELETE_FAILED"
	deleteSkipped      = "DELETE_SKIPPED"
)

// StackType is a stack's resource type.
const StackType = "AWS::CloudFormation::Stack"

// settlesTo gives the status in which each running operation ends.
var settlesTo = map[string]string{
	createInProgress:                               CreateComplete,
	rollbackInProgress:                             RollbackComplete,
	"UPDATE_IN_PROGRESS":                           "UPDATE_COMPLETE",
	"UPDATE_COMPLETE_CLEANUP_IN_PROGRESS":          "UPDATE_COMPLETE",
	"UPDATE_ROLLBACK_IN_PROGRESS":                  "UPDATE_ROLLBACK_COMPLETE",
	"UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS": "UPDATE_ROLLBACK_COMPLETE",
	"IMPORT_IN_PROGRESS":                           "IMPORT_COMPLETE",
	"IMPORT_ROLLBACK_IN_PROGRESS":                  "IMPORT_ROLLBACK_COMPLETE",
}

// IsStackStatus reports whether status is one of CloudFormation's 23.
func IsStackStatus(status string) bool {
	return settlesTo[status] != "" || slices.Contains([]string{
		CreateComplete, "CREATE_FAILED", RollbackComplete, "ROLLBACK_FAILED", ReviewInProgress,
		deleteInProgress, deleteComplete, deleteFailed,
		"UPDATE_COMPLETE", "UPDATE_FAILED", "UPDATE_ROLLBACK_COMPLETE", "UPDATE_ROLLBACK_FAILED",
		"IMPORT_COMPLETE", "IMPORT_ROLLBACK_COMPLETE", "IMPORT_ROLLBACK_FAILED",
	}, status)
}

// Stack is a CloudFormation stack. Its ID is its ARN.
type Stack struct {
	Meta
	Description    string
	Status, Reason string
	Protected      bool
	Members        []*Member
	Outputs        []Output
	Imports        []string
	// Events are in the order in which they happened.
	Events       []Event
	DeletionTime time.Time

	// tokens has the client request token of every deletion, empty if it had none.
	tokens []string
	// policy is that of whoever asked for the last deletion.
	policy *Policy
}

// Member is a stack's record of a resource. It holds only a physical id, which
// may since have come to mean another resource.
type Member struct {
	LogicalID, Type, PhysicalID string
	Status, Reason              string
	Retain                      bool
	// Needs are the members that cannot go before this one.
	Needs []*Member
	// ManagedPolicies are the AWS policies that the template gives a role.
	ManagedPolicies []string
	// PolicyName names an inline policy. Role is the logical id of its role, or of a profile's.
	PolicyName, Role string

	giveUpAt time.Duration
	asked    bool
}

// Output is a value that a stack publishes, and exports if ExportName is set.
type Output struct{ Key, Value, ExportName string }

// Event is a change of status of a stack or a member.
type Event struct {
	Time                        time.Time
	LogicalID, Type, PhysicalID string
	Status, Reason, Token       string
}

func (s *Stack) settings() string {
	return fmt.Sprintf("protected %t, deletions %d", s.Protected, len(s.tokens))
}

// Protect sets termination protection.
func (s *Stack) Protect(on bool) { s.Protected = on }

// UpdateTerminationProtection changes the protection as its API does.
func (s *Stack) UpdateTerminationProtection(on bool) error {
	if s.Status == deleteInProgress || s.Status == deleteComplete {
		return Invalid("ValidationError", "Termination protection cannot be updated for stack %s in %s state", s.ID, s.Status)
	}
	s.Protected = on
	return nil
}

func (s *Stack) setStatus(status, reason string) {
	s.Status, s.Reason = status, reason
	s.log(Event{LogicalID: s.Name, Type: StackType, PhysicalID: s.ID, Status: status, Reason: reason})
}

func (s *Stack) setMemberStatus(m *Member, status, reason string) {
	m.Status, m.Reason = status, reason
	s.log(Event{LogicalID: m.LogicalID, Type: m.Type, PhysicalID: m.PhysicalID, Status: status, Reason: reason})
}

func (s *Stack) log(event Event) {
	event.Time = time.Now()
	if len(s.tokens) > 0 {
		event.Token = s.tokens[len(s.tokens)-1]
	}
	s.Events = append(s.Events, event)
}

func (s *Stack) markMembersDeleted() {
	for _, m := range s.Members {
		m.Status = deleteComplete
	}
}

// SetStackStatus puts a newly built stack in a status, with the members that it
// would then have. A running operation ends some time after it is first noticed.
func (w *World) SetStackStatus(s *Stack, status string) {
	s.setStatus(status, "")
	switch status {
	case RollbackComplete:
		w.undoCreation(s)
	case ReviewInProgress:
		w.undoCreation(s)
		s.Members = nil
	case deleteComplete:
		w.undoCreation(s)
		s.Protected, s.DeletionTime = false, time.Now()
		w.remove(s)
	case deleteFailed:
		s.Protected = false
	case deleteInProgress:
		s.Protected, s.Deleting, s.DeletionTime = false, true, time.Now()
		s.ongoing = func() { w.after(ongoingOperationTime, func() { w.continueDeletion(s) }) }
	}
	if next := settlesTo[status]; next != "" {
		s.ongoing = func() {
			w.after(ongoingOperationTime, func() {
				if s.Status == status {
					w.SetStackStatus(s, next)
				}
			})
		}
	}
}

func (w *World) undoCreation(s *Stack) {
	for _, m := range s.Members {
		if r := w.resolve(s, m); r != nil {
			w.Vanish(r.Info().Label)
		}
	}
	s.markMembersDeleted()
	s.Outputs, s.Imports = nil, nil
}

// resolve returns whatever bears a member's physical id now, or nil.
func (w *World) resolve(s *Stack, m *Member) Resource {
	for _, r := range w.Named(m.PhysicalID) {
		if info := r.Info(); info.ID == m.PhysicalID && info.Type == m.Type && s.Sees(info.Scope) {
			return r
		}
	}
	return nil
}

// Importers returns the stacks that import an export.
func (w *World) Importers(scope Scope, export string) []*Stack {
	return Where(w, func(s *Stack) bool { return s.Scope == scope && slices.Contains(s.Imports, export) })
}
