package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/setmeet/setmeet/internal/records"
)

// A globFile is the pflag.Value of --exclude-from. It adds the file's globs to the options,
// so the other host needs no copy of the file.
type globFile struct{ options *records.Options }

func (globFile) Type() string { return "FILE" }

func (globFile) String() string { return "" }

func (g globFile) Set(name string) error {
	source, err := findLocal(name)
	if err != nil {
		return err
	}
	defer source.Close()
	format, err := source.Format(records.Options{Lines: true}, false)
	if err != nil {
		return err
	}
	if source.IsDir() {
		return errors.New("want a file of globs, not a directory")
	}
	if format, err = format.WithOwnRules(); err != nil {
		return err
	}
	lines, err := source.Load(context.Background(), format, true)
	if err != nil {
		return err
	}
	exclude, _ := records.OptionNamed("exclude")
	for line, err := range lines.Keys() {
		if err == nil && !strings.HasPrefix(string(line), "#") {
			err = exclude.Set(g.options, string(line))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
