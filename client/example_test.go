package client_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/intersect"
)

func Example() {
	ctx := context.Background()
	c, err := client.New(serverURL, client.Options{Token: "secret"})
	if err != nil {
		log.Fatal(err)
	}
	upload := client.Upload{Lines: strings.NewReader("apple\npear\n"), Format: client.Format{IgnoreCase: true}}
	if _, err := c.Put(ctx, "fruit", upload); err != nil {
		log.Fatal(err)
	}

	mine := bytes.FieldsSeq([]byte("Pear Plum"))
	result, err := c.Intersect(ctx, "fruit", mine, intersect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Common, result.Shared([]byte("Pear")), result.Shared([]byte("Plum")))
	// Output: 1 true false
}

func ExampleMutex() {
	ctx := context.Background()
	c, err := client.New(serverURL, client.Options{Token: "secret"})
	if err != nil {
		log.Fatal(err)
	}
	mutex, err := c.Mutex("harvest", client.MutexOptions{})
	if err != nil {
		log.Fatal(err)
	}
	defer mutex.Close()

	held, fence, err := mutex.Lock(ctx)
	if err != nil {
		log.Print(err)
		return
	}
	// held stops the write if the lock is lost, and the fence makes the server
	// refuse it if a later holder has written meanwhile.
	fenced := client.Condition{Lock: "harvest", Fence: fence}
	set, err := c.Put(held, "picked", client.Upload{Lines: strings.NewReader("plum\n"), Condition: fenced})
	fmt.Println(set.Count, err)
	fmt.Println(mutex.Unlock())
	// Output:
	// 1 <nil>
	// <nil>
}
