package activities

import (
	"slices"
	"sort"
	"time"
)

// Queue admits first those that are due first, and equals in the order in which they came. Its user locks it.
type Queue []*Ticket

// Ticket is a place in a Queue.
type Ticket struct {
	due time.Time
	// Admitted is closed when its turn has come.
	Admitted chan struct{}
}

// NewTicket is for one that is due then.
func NewTicket(due time.Time) *Ticket { return &Ticket{due: due, Admitted: make(chan struct{})} }

// Join puts t in its place.
func (q *Queue) Join(t *Ticket) {
	*q = slices.Insert(*q, sort.Search(len(*q), func(i int) bool { return (*q)[i].due.After(t.due) }), t)
}

// Leave reports false if t has been admitted already.
func (q *Queue) Leave(t *Ticket) bool {
	i := slices.Index(*q, t)
	if i >= 0 {
		*q = slices.Delete(*q, i, i+1)
	}
	return i >= 0
}

// Admit gives the first its turn.
func (q *Queue) Admit() {
	close((*q)[0].Admitted)
	*q = slices.Delete(*q, 0, 1)
}
