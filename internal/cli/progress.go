package cli

import (
	"os"
	"sync"
	"sync/atomic"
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

// barDelay is how long work goes on before it shows a bar.
const barDelay = 500 * time.Millisecond

// barShown tells notify to wipe the line first.
var barShown atomic.Bool

// A meter shows the stages of long work on a terminal.
type meter struct {
	input.Progress
	stage atomic.Pointer[stage]
	// hidden, if it is set, holds the bar back, as while ssh may be asking for a password.
	hidden atomic.Pointer[func() bool]
	// end wipes the bar.
	end func()
}

// A stage has a label while bytes are being read, if any are, and one for the rest of it.
type stage struct{ reading, after string }

// startMeter begins with reading the sources.
func startMeter(sources ...*input.Source) *meter {
	m := &meter{end: func() {}}
	m.begin("reading", "sorting")
	if !onTerminal() {
		return m
	}
	for _, s := range sources {
		if s != nil {
			s.Progress = &m.Progress
		}
	}
	stop := make(chan struct{})
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		m.draw(stop)
	}()
	m.end = sync.OnceFunc(func() {
		close(stop)
		<-stopped
	})
	return m
}

func (m *meter) begin(reading, after string) {
	m.Total.Store(0)
	m.Done.Store(0)
	m.Unknown.Store(false)
	m.stage.Store(&stage{reading, after})
}

func (m *meter) draw(stop <-chan struct{}) {
	var bar *progressbar.ProgressBar
	var shown string
	wipe := func() {
		if bar != nil {
			_ = bar.Finish()
		}
	}
	defer barShown.Store(false)
	defer wipe()
	for wait := barDelay; ; wait = barDelay / 4 {
		select {
		case <-stop:
			return
		case <-time.After(wait):
		}
		if hidden := m.hidden.Load(); hidden != nil && (*hidden)() {
			continue
		}
		now := m.stage.Load()
		done := m.Done.Load()
		total := m.Total.Load()
		label := now.reading
		options := []progressbar.Option{progressbar.OptionShowBytes(true), progressbar.OptionShowCount()}
		switch {
		case m.Unknown.Load():
			total = -1
		case done >= total && total > 0 || label == "":
			label = now.after
			done, total = 0, -1
			options = []progressbar.Option{progressbar.OptionSetElapsedTime(false)}
		default:
			total++ // a directory may yet add to it
		}
		if label != shown {
			wipe()
			// With an interval, a spinner would go on drawing itself.
			bar = newProgress(total, label, append(options, progressbar.OptionSetSpinnerChangeInterval(0))...)
			shown = label
			barShown.Store(true)
		} else if total > 0 {
			bar.ChangeMax64(total)
		}
		_ = bar.Set64(done) // only a file that has grown overruns it
	}
}

// showHashing shows the reading of sources, and returns what ends that.
func showHashing(sources ...*input.Source) (end func()) { return startMeter(sources...).end }

func onTerminal() bool { return term.IsTerminal(int(os.Stderr.Fd())) }
