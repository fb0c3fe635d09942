package intersectbench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setmeet/setmeet/bench/internal/external"
	"github.com/setmeet/setmeet/bench/internal/methods"
	"github.com/setmeet/setmeet/bench/internal/runfile"
	"github.com/setmeet/setmeet/internal/transport"
)

// command returns the command line that would repeat the run. Runs are published, so
// it leaves out a server's address, and the commands of a server's external methods.
func (p *Plan) command(o *Options) string {
	r := p.request
	program := cmp.Or(o.Command, "setmeet bench run")
	pairFlag := "--files"
	submit := o.OnServer && p.needsItsServer()
	if submit {
		program = "setmeet bench submit SERVER"
		pairFlag = "--sets"
	}
	var words []string
	add := func(flag, value string) {
		if value != "" {
			words = append(words, flag, value)
		}
	}
	add("--suite", r.Suite)
	for _, w := range r.Workloads {
		if w.Sets != nil {
			add(pairFlag, strings.Join(w.Sets, ","))
		} else {
			add("--workload", w.String())
		}
	}
	for _, name := range r.Methods {
		add("--method", name)
	}
	for _, m := range p.methods {
		if m.IsExternal() && !submit {
			add("--external", m.Name+"="+m.Command)
		}
	}
	if o.ExternalTimeout > 0 && o.ExternalTimeout != external.DefaultTimeout && !submit {
		add("--timeout", o.ExternalTimeout.String())
	}
	for _, name := range r.Links {
		add("--link", name)
	}
	if r.Trials > 0 {
		add("--trials", fmt.Sprint(r.Trials))
	}
	if o.Browser != "" {
		add("--peer", "wasm")
	}
	if o.Against != "" {
		add("--against", "URL")
	}
	words = append(words, r.TagFlags()...)
	add("--seed", fmt.Sprint(p.seed))
	add("-o", "run.json")
	return program + " " + transport.Quote(words...)
}

// needsItsServer reports whether a server's run uses that server's sets or programs.
func (p *Plan) needsItsServer() bool {
	usesSets := slices.ContainsFunc(p.request.Workloads, func(w runfile.WorkloadSpec) bool { return w.Sets != nil })
	return usesSets || slices.ContainsFunc(p.methods, methods.Method.IsExternal)
}
