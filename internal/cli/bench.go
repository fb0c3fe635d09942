package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/internal/input"
)

func benchCommand() *cobra.Command {
	return group("bench", "Measure intersections and the lock, and report on the results",
		benchRunCommand(), benchLockCommand(), benchSubmitCommand(), benchUploadCommand(), benchReportCommand(),
		benchCompareCommand(), benchPaperCommand(), benchWorkerCommand())
}

// benchBar returns a progress bar, and a function that removes it.
func benchBar() (progress bench.Progress, remove func()) {
	const steps = 1000
	bar := newProgress(steps, "")
	progress = func(fraction float64, doing string) {
		bar.Describe(fmt.Sprintf("%-36.36s", doing))
		_ = bar.Set(int((steps - 1) * fraction)) // A full bar would remove itself.
	}
	return progress, func() { _ = bar.Finish() }
}

// A measureFunc makes a run, here or on a server.
type measureFunc func(context.Context, bench.Progress) (*bench.Run, error)

// measureWithBar shows a bar during the measurement. A first Ctrl-C ends that
// cleanly, and a second ends the process.
func measureWithBar(ctx context.Context, measure measureFunc) (*bench.Run, error) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	progress, remove := benchBar()
	defer remove()
	return measure(ctx, progress)
}

// formatChoice returns the value of a --format flag, whose default is the first format.
func formatChoice(formats ...bench.Format) *choice {
	c := new(choice)
	for _, format := range formats {
		c.words = append(c.words, string(format))
	}
	return c
}

// reportFormat returns the format that --format names, or else the one that the
// output's extension names, or else the default.
func reportFormat(cmd *cobra.Command, format *choice, output string) bench.Format {
	if !cmd.Flags().Changed("format") {
		_ = format.Set(strings.TrimPrefix(filepath.Ext(output), ".")) // An unknown extension keeps the default.
	}
	return bench.Format(format.String())
}

// writeReport touches the file only once its whole content is ready.
func writeReport(path string, report *bench.Report, format bench.Format) error {
	var content bytes.Buffer
	if err := report.Write(&content, format); err != nil {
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

// checkWritable finds now what writeReport would find after minutes of measuring. It changes nothing.
func checkWritable(path string) error {
	if path == "-" {
		return nil
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("%s: there is no such directory", filepath.Dir(path))
	}
	info, err := os.Stat(path)
	exists := err == nil
	if exists && !info.IsDir() && !info.Mode().IsRegular() {
		return nil // A pipe's reader would take a close for the end of the report.
	}
	flags := os.O_WRONLY
	if !exists {
		flags |= os.O_CREATE | os.O_EXCL
	}
	file, err := os.OpenFile(path, flags, 0o666)
	switch {
	case errors.Is(err, os.ErrExist):
		return nil // The path is a link to a file that is yet to be made.
	case err != nil:
		return fmt.Errorf("%s: %w", path, input.Cause(err))
	case !exists:
		return errors.Join(file.Close(), os.Remove(path))
	}
	return file.Close()
}
