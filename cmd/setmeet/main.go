// Command setmeet finds what two sets share, without sending them.
package main

import (
	"os"

	"github.com/setmeet/setmeet/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
