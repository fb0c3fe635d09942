package parallel

import (
	"runtime/debug"
	"sync/atomic"
)

// A faultCatcher hands a fault on a mapped file, which someone has cut short, from a
// worker to the goroutine that waits for it and can recover.
type faultCatcher struct{ caught atomic.Pointer[any] }

func (r *faultCatcher) run(work func()) {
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

// raise panics with a fault that run has caught, if there is one.
func (r *faultCatcher) raise() {
	if value := r.caught.Load(); value != nil {
		panic(*value)
	}
}
