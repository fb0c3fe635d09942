package intersect_test

import (
	"bytes"
	"fmt"
	"log"
	"net"

	"github.com/setmeet/setmeet/intersect"
)

func Example() {
	fruit := bytes.FieldsSeq([]byte("apple lemon olive orange pear"))
	colours := bytes.FieldsSeq([]byte("blue green olive orange"))
	mine, _ := intersect.NewSet(fruit) // fails only beyond MaxLen elements
	theirs, _ := intersect.NewSet(colours)

	client, server := net.Pipe() // or any other io.ReadWriter
	go func() {
		if _, err := intersect.Serve(server, theirs, intersect.Options{}); err != nil {
			log.Fatal(err)
		}
	}()
	result, err := intersect.Intersect(client, mine, intersect.Options{})
	if err != nil {
		log.Fatal(err)
	}

	for word := range fruit {
		if result.Shared(word) {
			fmt.Printf("%s\n", word)
		}
	}
	// Output:
	// olive
	// orange
}
