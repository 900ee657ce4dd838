package activities

import (
	"errors"
	"fmt"

	pb "github.com/decom-project/decom/api/decom/v1"
)

// Class says what to do about an error.
type Class int

const (
	// Blocked means that a person must act. It is the zero value because an
	// error that nobody foresaw must stop a step, not repeat it or end it.
	Blocked Class = iota
	// Wait means that the cloud is busy and time will fix it.
	Wait
	// Gone means that the resource was not found. It prompts a fresh look and
	// is never itself taken as proof.
	Gone
	// Fatal means that no action can mend it.
	Fatal
)

// Error is a classified error.
type Error struct {
	Class   Class
	Message string
	// Holder, on a Wait, is the id of something that is in the way. It may be
	// just leaving, or new and the cluster's own, so the runner asks for a scan
	// and waits briefly before it blocks.
	Holder string
	// Rescan, on a Wait, says that the work has reached a point at which a new plan lets more go.
	Rescan bool
	// Remedy and Flags say how to settle it; see pb.Blocker.
	Remedy string
	Flags  []string
	// General errors, such as expired credentials, are not about one resource.
	General bool
}

func (e *Error) Error() string { return e.Message }

// Waiting is an error of class Wait. Its message completes "waiting for".
func Waiting(format string, args ...any) *Error {
	return &Error{Class: Wait, Message: fmt.Sprintf(format, args...)}
}

// HeldBy says that holder is in the way of a delete.
func HeldBy(holder, format string, args ...any) *Error {
	return &Error{Class: Wait, Holder: holder, Message: fmt.Sprintf(format, args...), Remedy: "remove or move " + holder}
}

// awaited completes "waiting for". Only a holder's message is a whole sentence.
func (e *Error) awaited() string {
	if e.Holder == "" {
		return e.Message
	}
	return "the way to be clear (" + e.Message + ")"
}

// Blocker presents e as the reason why something could not be done.
func (e *Error) Blocker(couldNot string) *pb.Blocker {
	blocker := &pb.Blocker{Holder: e.Holder, Message: e.Message, Remedy: e.Remedy, Flags: e.Flags}
	if !e.General {
		blocker.Message = couldNot + ": " + e.Message
	}
	return blocker
}

func classify(target Target, err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified
	}
	return target.Classify(err)
}
