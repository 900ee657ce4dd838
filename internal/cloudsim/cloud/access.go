package cloud

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// DefaultPrincipal is the one that commands run as.
const DefaultPrincipal = "default"

// Principal is an IAM role that a client acts as.
type Principal struct {
	Name, Account string
	Denials       []Denial
	Policy        *Policy
	// Keys are all the credentials it was issued; the last is the current one.
	Keys []*Key

	changes int
}

// Key is one set of temporary credentials.
type Key struct {
	ID, Secret, SessionToken string
	Expired                  bool
}

// Denial takes a permission from a principal, whatever its policy allows.
type Denial struct {
	// Action is an IAM action and may have wildcards.
	Action string `json:"action"`
	// ChangesTo is a label under which nothing may be changed.
	ChangesTo string `json:"changesTo"`
	// After is how many changes the principal asks for before it loses Action.
	After int `json:"after"`
}

// Call is one request that the cloud received.
type Call struct {
	Time      time.Time `json:"time"`
	Principal string    `json:"principal"`
	AccessKey string    `json:"accessKey"`
	// Service is the IAM prefix, such as eks, or else kubernetes.
	Service string `json:"service"`
	Region  string `json:"region"`
	Action  string `json:"action"`
	// Resource is what the request named, and Label that thing's place in the scenario.
	Resource string `json:"resource,omitempty"`
	Label    string `json:"label,omitempty"`
	Mutating bool   `json:"mutating"`
	// ErrorCode is empty if the call succeeded.
	ErrorCode string `json:"errorCode,omitempty"`
	Message   string `json:"message,omitempty"`
	Refused   bool   `json:"refused,omitempty"`
	Unknown   bool   `json:"unknown,omitempty"`
}

func (c Call) String() string {
	text := strings.TrimSpace(c.Service + ":" + c.Action + " " + c.Resource)
	if c.ErrorCode != "" {
		text += ": " + c.ErrorCode + ": " + c.Message
	}
	return text
}

// Record logs a call and its outcome.
func (w *World) Record(call Call, err error) {
	call.Time = time.Now()
	if err != nil {
		e := AsError(err)
		call.ErrorCode, call.Message, call.Refused, call.Unknown = e.Code, e.Message, e.Refusal, e.Unknown
	}
	w.Calls = append(w.Calls, call)
	for _, p := range w.Principals {
		if call.Mutating && p.Name == call.Principal {
			p.changes++
		}
	}
}

// IssueKey gives a principal fresh credentials.
func (w *World) IssueKey(p *Principal) {
	seed := fmt.Sprintf("key/%s/%d", p.Name, len(p.Keys))
	p.Keys = append(p.Keys, &Key{
		ID:           "ASIA" + strings.ToUpper(w.Hex(seed, 16)),
		Secret:       w.Hex(seed+"/secret", 40),
		SessionToken: w.Hex(seed+"/session", 64),
	})
}

// Key returns an access key and its holder, or nils.
func (w *World) Key(id string) (*Principal, *Key) {
	for _, p := range w.Principals {
		for _, key := range p.Keys {
			if key.ID == id {
				return p, key
			}
		}
	}
	return nil, nil
}

// CurrentKey returns the credentials issued last.
func (p *Principal) CurrentKey() *Key { return p.Keys[len(p.Keys)-1] }

// RoleARN is the principal's IAM role.
func (p *Principal) RoleARN() string { return Scope{Account: p.Account}.ARN("iam", "role/"+p.Name) }

// SessionARN is the identity that STS reports, which is not the role's ARN.
func (p *Principal) SessionARN() string {
	return Scope{Account: p.Account}.ARN("sts", "assumed-role/"+p.Name+"/cloudsim")
}

// Denied reports whether a denial names an action.
func (p *Principal) Denied(action string) bool {
	return slices.ContainsFunc(p.Denials, func(d Denial) bool {
		return p.changes >= d.After && Match(strings.ToLower(d.Action), strings.ToLower(action))
	})
}

// MayNotChange reports whether a denial covers the resource with this label.
func (p *Principal) MayNotChange(label string) bool {
	return slices.ContainsFunc(p.Denials, func(d Denial) bool { return d.ChangesTo != "" && LabelUnder(label, d.ChangesTo) })
}

// Decide judges an action, such as eks:DeleteCluster, on the resource with this label and ARN.
func (p *Principal) Decide(action, label, arn string) Decision {
	_, verb, _ := strings.Cut(action, ":")
	if p.Denied(action) || Mutates(verb) && p.MayNotChange(label) {
		return ImplicitDeny
	}
	return p.Policy.Decide(action, arn)
}

// Mutates reports whether an AWS action, such as DeleteStack, changes anything.
func Mutates(action string) bool {
	return !slices.ContainsFunc([]string{"Describe", "List", "Get", "Simulate", "Assume"}, func(read string) bool {
		return strings.HasPrefix(action, read)
	})
}

// Match reports whether text fits a pattern with AWS's wildcards, * and ?.
func Match(pattern, text string) bool {
	if !strings.ContainsAny(pattern, "*?") {
		return pattern == text
	}
	expr := strings.NewReplacer(`\\\*`, `\*`, `\\\?`, `\?`, `\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(pattern))
	matched, err := regexp.MatchString("^"+expr+"$", text)
	return err == nil && matched
}
