package runfile

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/klauspost/cpuid/v2"
)

// Begin returns a run that starts now, on this machine.
func Begin(kind string, request Request, command string, seed uint64) *Run {
	return &Run{
		Format:  Format,
		Kind:    kind,
		Label:   request.Label,
		Command: command,
		Seed:    seed,
		Started: time.Now().UTC(),
		Commit:  cmp.Or(request.Commit, commit()),
		Branch:  request.Branch,
		Testbed: request.Testbed,
		Machine: Machine{OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cpuid.CPU.BrandName, Cores: runtime.GOMAXPROCS(0), Go: runtime.Version()},
	}
}

// End notes how long the run has taken.
func (r *Run) End() {
	r.Seconds = time.Since(r.Started).Round(time.Millisecond).Seconds()
	r.Started = r.Started.Truncate(time.Second)
}

// commit returns the revision that the program was built from, or else its version.
func commit() string {
	build, _ := debug.ReadBuildInfo() // A module's binary always has it.
	revision := build.Main.Version
	for _, setting := range build.Settings {
		if setting.Key == "vcs.revision" {
			revision = setting.Value
		}
		if setting.Key == "vcs.modified" && setting.Value == "true" {
			revision += "+changes"
		}
	}
	return revision
}
