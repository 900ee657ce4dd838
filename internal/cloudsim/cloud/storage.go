package cloud

import (
	"fmt"
	"slices"
	"time"
)

// RootDevice is where an instance's own disk is attached.
const RootDevice = "/dev/xvda"

// Volume is an EBS volume. One that is deleted on termination has its instance as its parent.
type Volume struct {
	Meta
	Zone, Device string
	Instance     *Instance
	// Writer is the workload whose pod mounts it.
	Writer *Workload

	// backups are the snapshots that had all its data when its deletion began.
	backups []*Snapshot
}

// Attached reports whether the volume is in use. It stays so until its instance has ended.
func (v *Volume) Attached() bool { return v.Instance != nil && !v.Instance.Gone }

// DiesWithInstance reports DeleteOnTermination.
func (v *Volume) DiesWithInstance() bool { return v.Parent != nil }

// SetDiesWithInstance sets DeleteOnTermination.
func (v *Volume) SetDiesWithInstance(on bool) {
	v.Parent = nil
	if on {
		v.Parent = v.Instance
	}
}

// BackedUp reports whether a snapshot exists that was begun after the volume's
// pods had stopped, and was complete before the volume's deletion began.
func (v *Volume) BackedUp() bool {
	return slices.ContainsFunc(v.backups, func(s *Snapshot) bool { return !s.Gone })
}

func (v *Volume) written() bool {
	return v.Attached() && slices.ContainsFunc(v.Instance.pods, func(p *Pod) bool { return p.Workload == v.Writer && !p.Gone })
}

func (v *Volume) delete(w *World) error {
	if v.Attached() {
		return refuse("VolumeInUse", "Volume %s is currently attached to %s", v.ID, v.Instance.ID)
	}
	v.backups = Where(w, func(s *Snapshot) bool { return s.Volume == v && s.State == snapshotCompleted && s.quiet })
	w.removeAfter(volumeTime, v)
	return nil
}

// VolumesOf returns the volumes attached to an instance.
func (w *World) VolumesOf(i *Instance) []*Volume {
	return Where(w, func(v *Volume) bool { return v.Instance == i })
}

const snapshotCompleted = "completed"

// Snapshot is a copy of a volume.
type Snapshot struct {
	Meta
	Volume             *Volume
	State, Description string

	// quiet says that no pod could write to the volume when the copy began.
	quiet bool
}

// CreateSnapshot starts a client's snapshot of a volume.
func (w *World) CreateSnapshot(v *Volume, description string, tags map[string]string) (*Snapshot, error) {
	if v.Deleting {
		return nil, refuse("IncorrectState", "Volume %s is in the state 'deleting'", v.ID)
	}
	earlier := len(EverWhere(w, func(s *Snapshot) bool { return s.Volume == v }))
	label := fmt.Sprint(v.Label, "/snapshot-", earlier+1)
	id := "snap-0" + w.Hex(label, 16)
	s := Add(w, &Snapshot{
		Scope: v.Scope, Label: label, Type: "AWS::EC2::Snapshot", ID: id, ARN: Scope{Region: v.Region}.ARN("ec2", "snapshot/"+id),
		// It is the client's own, and is judged only through its volume.
		Tags: tags, Created: time.Now(), Excused: true,
		Volume: v, State: "pending", Description: description, quiet: !v.written(),
	})
	w.after(snapshotTime, func() {
		s.State = snapshotCompleted
		if w.Quirks.FirstSnapshotFails && earlier == 0 {
			s.State = "error"
		}
	})
	return s, nil
}

// LogGroup is a CloudWatch Logs group. Its ID is its name.
type LogGroup struct {
	Meta
	Protected bool
}

func (g *LogGroup) settings() string { return fmt.Sprintf("protected %t", g.Protected) }

// Protect sets deletionProtectionEnabled.
func (g *LogGroup) Protect(on bool) { g.Protected = on }

func (g *LogGroup) delete(w *World) error {
	if g.Protected {
		return refuse("ValidationException", "Cannot delete log group %s while deletion protection is enabled", g.ID)
	}
	w.remove(g)
	return nil
}
