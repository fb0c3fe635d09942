package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/internal/bench/kurtzmanber"
	"github.com/setmeet/setmeet/internal/input"
	"github.com/setmeet/setmeet/internal/report"
)

func benchCommand() *cobra.Command {
	return group("bench", "Measure, and reproduce the papers' analyses",
		group("paper", "Reproduce a paper's analysis with the real state machines", paperIntersectionCommand(), paperMutexCommand()))
}

func paperIntersectionCommand() *cobra.Command {
	var trials int
	cmd := paperCommand("intersection", "Kurtz and Manber's Table 1, their model and theorems, and the questions they leave open",
		func(seed uint64) (findings, error) {
			if trials < 10 || trials > 100_000 {
				return nil, errors.New("--trials must be from 10 to 100000")
			}
			bar := newProgress(kurtzmanber.Batches, "running sessions")
			return kurtzmanber.Run(seed, trials, func() { _ = bar.Add(1) })
		})
	cmd.Flags().IntVar(&trials, "trials", 1000, "for each row of Table 1; the other experiments follow")
	return cmd
}

// findings are a paper's results, which are also its JSON.
type findings interface{ Document() *report.Document }

func paperCommand(name, short string, run func(seed uint64) (findings, error)) *cobra.Command {
	format := choice{words: []string{"text", "html", "md", "json"}}
	var path string
	var seed uint64
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  setmeet bench paper " + name + " --format html -o paper.html",
		Args:    operands(0),
		RunE: func(*cobra.Command, []string) error {
			if err := checkOutput(path); err != nil {
				return err
			}
			results, err := run(seed)
			if err != nil {
				return err
			}
			d := results.Document()
			return writeOutput(path, []func(io.Writer) error{d.Text, d.HTML, d.Markdown, asJSON(results)}[format.index])
		},
	}
	cmd.Flags().Var(&format, "format", "only html has charts")
	cmd.Flags().StringVarP(&path, "output", "o", "-", "write to `FILE`")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "the same seed gives the same figures")
	return cmd
}

func asJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}

// writeOutput touches the file only once its whole content is ready.
func writeOutput(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if err := write(&content); err != nil {
		return err
	}
	if path == "-" {
		_, err := content.WriteTo(stdout{})
		return err
	}
	if err := os.WriteFile(path, content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("%s: %w", path, input.Cause(err))
	}
	return nil
}

// checkOutput finds now what writeOutput would after minutes of measuring, and changes nothing.
func checkOutput(path string) error {
	if path == "-" {
		return nil
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s: there is no such directory", filepath.Dir(path))
	}
	info, err := os.Stat(path)
	flags := os.O_WRONLY
	if err != nil {
		flags |= os.O_CREATE | os.O_EXCL
	} else if !info.IsDir() && !info.Mode().IsRegular() {
		return nil // a pipe's reader would take a close for the end
	}
	file, err := os.OpenFile(path, flags, 0o666)
	switch {
	case errors.Is(err, os.ErrExist): // a link to a file that is yet to be made
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", path, input.Cause(err))
	case info == nil:
		return errors.Join(file.Close(), os.Remove(path))
	}
	return file.Close()
}
