package parallel

import (
	"runtime/debug"
	"sync/atomic"
)

// A relay hands a fault on a mapped file, which someone has cut short, from a
// worker to the goroutine that waits for it and can recover.
type relay struct{ caught atomic.Pointer[any] }

func (r *relay) run(work func()) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if value := recover(); value != nil {
			if _, fault := value.(interface{ Addr() uintptr }); !fault {
				panic(value) // a bug, whose stack is here
			}
			r.caught.Store(&value)
		}
	}()
	work()
}

func (r *relay) raise() {
	if value := r.caught.Load(); value != nil {
		panic(*value)
	}
}
