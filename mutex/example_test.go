package mutex_test

import (
	"fmt"

	"github.com/setmeet/setmeet/mutex"
)

func Example() {
	nodes := []mutex.Node{1: mutex.New(1, 1), 2: mutex.New(2, 1), 3: mutex.New(3, 1)}
	deliver := func(m mutex.Message, send bool) {
		for ; send; m, send = nodes[m.To].Receive(m) {
			if m.Requester == mutex.None {
				fmt.Println("the token goes to", m.To)
			} else {
				fmt.Println("the request of", m.Requester, "goes to", m.To)
			}
		}
	}
	deliver(nodes[2].Request())
	deliver(nodes[3].Request())
	fmt.Println("inside:", nodes[2].Inside(), nodes[3].Inside())
	deliver(nodes[2].Release())
	fmt.Println("inside:", nodes[2].Inside(), nodes[3].Inside())
	// Output:
	// the request of 2 goes to 1
	// the token goes to 2
	// the request of 3 goes to 1
	// the request of 3 goes to 2
	// inside: true false
	// the token goes to 3
	// inside: false true
}
