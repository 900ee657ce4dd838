package activities

import "sync"

// Once is a read that several kinds need in one scan.
type Once[T any] struct {
	mu    sync.Mutex
	read  bool
	value T
	err   error
}

// Get reads the first time, and gives the same answer after that.
func (o *Once[T]) Get(read func() (T, error)) (T, error) { return o.get(read, false) }

// Retry is Get, but reads again after an error. It is for what a step needs too, since a step outlives an outage.
func (o *Once[T]) Retry(read func() (T, error)) (T, error) { return o.get(read, true) }

func (o *Once[T]) get(read func() (T, error), retry bool) (T, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.read || retry && o.err != nil {
		o.value, o.err = read()
		o.read = true
	}
	return o.value, o.err
}

// OnceEach is a Once for each key.
type OnceEach[T any] struct{ byKey sync.Map }

// Get reads the first time that it is given key.
func (o *OnceEach[T]) Get(key string, read func() (T, error)) (T, error) {
	stored, _ := o.byKey.LoadOrStore(key, &Once[T]{})
	once, _ := stored.(*Once[T])
	return once.Get(read)
}
