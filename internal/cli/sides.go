package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/keys"
	"github.com/setmeet/setmeet/internal/records"
)

// parseKeys decides how each side is read.
func (x *intersection) parseKeys() (err error) {
	if x.keyFlags.By != "" && !x.mine.IsDir() {
		return fmt.Errorf("--by is for directories, and %s is none", x.mine.Name)
	}
	if x.theirs.isRoom {
		if x.theirFlags != (records.Options{}) {
			return errors.New("a room's host reads its own input, so the --their- flags cannot apply to it")
		}
		return nil // Its terms will decide the format.
	}
	if x.theirs.url != nil {
		if x.theirFlags != (records.Options{Lines: x.theirFlags.Lines}) {
			return errors.New("a stored set is already keys, so the --their- flags cannot apply to it")
		}
		x.format, err = x.mine.Format(x.keyFlags, false) // The set will decide its rules.
		return err
	}
	if x.mine.IsDir() && x.keyFlags.By == "" {
		x.keyFlags.By = x.defaultBy.String()
	}
	theirInput := records.Input{Name: x.theirs.path, Directory: x.mine.IsDir(), Theirs: true}
	if x.theirs.local != nil {
		theirInput.Name = x.theirs.local.Name
	}
	mine, theirs := records.Sides(x.keyFlags, x.theirFlags, x.mine.Name, theirInput.Name)
	if x.format, err = x.mine.Format(mine, false); err != nil {
		return err
	}
	if x.format, err = x.format.WithOwnRules(); err != nil {
		return err
	}
	theirs.By = x.format.Files.String()
	if x.theirs.local != nil {
		x.theirFormat, err = theirFormat(x.theirs.local, theirs)
	} else if x.theirFormat, err = theirs.Format(theirInput); err != nil {
		err = x.blame(err)
	}
	if err != nil {
		return err
	}
	x.theirFormat.Inherited = records.Inherited{Header: !x.theirFlags.Header, Quote: x.theirFlags.Quote == "" && x.format.Options().Key != ""}
	return records.CheckSides(x.format, x.theirFormat)
}

// theirFormat is for the side that reads THEIRS, here or on another host.
func theirFormat(source *input.Source, options records.Options) (records.Format, error) {
	switch {
	case source.IsDir() && options.By == "":
		return records.Format{}, fmt.Errorf("%s is a directory, whose files are compared --by content, path or both, so MINE must be a directory too", source.Name)
	case !source.IsDir() && options.By != "":
		return records.Format{}, fmt.Errorf("%s is not a directory, but MINE is one, whose files are compared --by %s", source.Name, options.By)
	}
	format, err := source.Format(options, true)
	if err != nil {
		return format, err
	}
	return format.WithOwnRules()
}

// adopt gives a format the rules of a stored set or a room's host, and says so where they are not the default.
func adopt(asked records.Format, descriptor string, keyColumns []string) (records.Format, error) {
	format, err := asked.WithRulesOf(descriptor, keyColumns)
	if err != nil {
		return format, err
	}
	if own, _ := asked.WithOwnRules(); own.Rules != format.Rules {
		notify("using %s, as %s does", strings.Join(flagsFor(format.Rules), " "), asked.Request().Owner())
	}
	return format, nil
}

// flagsFor returns the flags that ask for the rules.
func flagsFor(rules keys.Rules) (flags []string) {
	options := records.Options{
		Raw:        rules.Raw,
		IgnoreCase: rules.Fold,
		Trim:       rules.Trim && rules.Files != 0,
		NoTrim:     !rules.Trim && rules.IsText(),
	}
	records.Each(options, func(name, _ string) { flags = append(flags, "--"+name) })
	if rules.Files != 0 {
		flags = append(flags, "--by "+rules.Files.String())
	}
	return flags
}
