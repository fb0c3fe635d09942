package api_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/setmeet/setmeet/api"
	"github.com/setmeet/setmeet/client"
)

// The service is mounted under /setmeet/, beside a program's own routes.
func ExampleNewHandler() {
	ctx := context.Background()
	data, _ := os.MkdirTemp("", "sets")
	defer os.RemoveAll(data)

	handler, err := api.NewHandler(ctx, api.Config{Data: data, Token: "secret", Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		log.Print(err)
		return
	}
	defer handler.Close()

	mux := http.NewServeMux()
	mux.Handle("/setmeet/", http.StripPrefix("/setmeet", handler))
	server := httptest.NewServer(mux)
	defer server.Close()

	// A client's URL includes the prefix.
	c, _ := client.New(server.URL+"/setmeet", client.Options{Token: "secret"})
	set, err := c.Put(ctx, "fruit", client.Upload{Lines: strings.NewReader("apple\npear\n")})
	fmt.Println(set.Name, set.Count, err)
	// Output: fruit 2 <nil>
}
