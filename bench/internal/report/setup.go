package report

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

// A setup is all that two runs must share for their times to be joined in one line.
type setup struct {
	Testbed   string `json:"testbed"`
	Machine   string `json:"machine"`
	LinkModel string `json:"link_model"`
}

func setupOf(r *runfile.Run) setup {
	return setup{Testbed: r.Testbed, Machine: machineName(r), LinkModel: r.LinkModel}
}

// machineName leaves out the version of Go, since a new one is a change worth following.
func machineName(r *runfile.Run) string {
	m := r.Machine
	return fmt.Sprintf("%s of %s, %s/%s", english.Plural(m.Cores, "core", ""), cmp.Or(m.CPU, "an unknown processor"), m.OS, m.Arch)
}

// whyTimesDiffer says why the times of two runs must not be compared. It is empty if
// they may be. A run without a testbed may be from any that has the same hardware.
func whyTimesDiffer(a, b *runfile.Run) string {
	switch {
	case machineName(a) != machineName(b):
		return "the runs are from different machines"
	case a.Testbed != b.Testbed && a.Testbed != "" && b.Testbed != "":
		return "the runs are from different testbeds"
	case a.LinkModel != b.LinkModel:
		return "the runs have different link models"
	}
	return ""
}

// describeLinkModel completes the phrase "links …".
func describeLinkModel(model string) string {
	switch model {
	case "":
		return "without slow start"
	case runfile.TCPModel:
		return "with TCP's slow start"
	}
	return "of the model " + model
}

// A runSummary identifies a run in the JSON of a comparison or a history.
type runSummary struct {
	Started time.Time `json:"started"`
	Label   string    `json:"label"`
	Commit  string    `json:"commit"`
	Branch  string    `json:"branch"`
	setup
}

func summaryOf(r *runfile.Run) runSummary {
	return runSummary{Started: r.Started, Label: r.Label, Commit: r.Commit, Branch: r.Branch, setup: setupOf(r)}
}

func (s runSummary) date() string { return s.Started.UTC().Format("2006-01-02 15:04") }

var longHash = regexp.MustCompile(`^([0-9a-f]{10})[0-9a-f]+`)

// shortCommit shortens the hash but keeps what follows it, which says that the tree had changes.
func shortCommit(commit string) string { return longHash.ReplaceAllString(commit, "$1") }

// provenance says when and where a run was made, and how to repeat it.
func provenance(r *runfile.Run) string {
	revision := shortCommit(r.Commit)
	if r.Branch != "" {
		revision += " of the branch " + r.Branch
	}
	place := machineName(r) + ", with " + r.Machine.Go
	if r.Machine.Browser != "" {
		place += " and " + r.Machine.Browser
	}
	if r.Testbed != "" {
		place = "the testbed " + r.Testbed + ": " + place
	}
	return fmt.Sprintf("It ran on %s for %s, at commit %s, on %s. To repeat it: %s",
		r.Started.Format("2006-01-02"), duration(1000*r.Seconds), revision, place, r.Command)
}
