package cli

import (
	"os"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/setmeet/setmeet/internal/input"
)

// newProgress returns a bar that shows only on a terminal, and leaves no trace.
func newProgress(total int64, label string, more ...progressbar.Option) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total, append(more,
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetVisibility(onTerminal()),
		progressbar.OptionSetDescription(label), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetRenderBlankState(onTerminal()))...)
}

// showHashing gives the sources that are directories one bar, and returns what ends it.
func showHashing(sources ...*input.Source) (end func()) {
	sources = slices.DeleteFunc(sources, func(s *input.Source) bool { return s == nil || !s.IsDir() })
	if len(sources) == 0 || !onTerminal() {
		return func() {}
	}
	// One byte more than there is, so that it does not end with the first directory.
	bar := newProgress(1, "hashing", progressbar.OptionShowBytes(true), progressbar.OptionShowCount())
	for _, s := range sources {
		s.Progress = bar
	}
	return func() { _ = bar.Finish() }
}

func onTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }
