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
