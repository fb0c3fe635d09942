package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/bench"
	"github.com/setmeet/setmeet/client"
	"github.com/setmeet/setmeet/internal/server/runqueue"
)

const benchUploadHelp = `Have a server keep run files that were made elsewhere, and print the address of each.

With --baseline, it also compares one run with the newest that the server has of that
branch and of the run's testbed. It then prints the verdict, and exits as bench compare
does: with 1 for a regression. If the server has no such run, it exits with 2, unless this
run is itself of that branch and so becomes the first baseline.`

const benchUploadExamples = `  setmeet bench upload http://127.0.0.1:8080 run.json
  setmeet bench upload --baseline main --format md http://127.0.0.1:8080 run.json`

// A runUpload is one call of `bench upload`.
type runUpload struct {
	tags       bench.Request
	public     bool
	token      string
	baseline   string
	thresholds []string
	format     *choice

	address *url.URL
	server  *client.Client
	options client.RunImport
}

func benchUploadCommand() *cobra.Command {
	u := runUpload{format: formatChoice(bench.Text, bench.Markdown, bench.JSON, bench.HTML)}
	cmd := &cobra.Command{
		Use:     "upload [flags] SERVER RUN.json...",
		Short:   "Have a server keep run files, and fail if one is worse than a branch's last",
		Long:    benchUploadHelp,
		Example: benchUploadExamples,
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := u.parse(cmd, args); err != nil {
				return err
			}
			paths := args[1:]
			runs, err := u.read(paths)
			if err != nil {
				return err
			}
			if u.baseline != "" {
				return u.sendAndJudge(cmd.Context(), paths[0], runs[0])
			}
			for i, run := range runs {
				address, err := u.send(cmd.Context(), paths[i], run)
				if err != nil {
					return err
				}
				if _, err := fmt.Fprintln(stdout{}, address); err != nil {
					return err
				}
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&u.tags.Commit, "commit", "", "record the revision `COMMIT` in place of the file's")
	flags.StringVar(&u.tags.Branch, "branch", "", "record `BRANCH` in place of the file's")
	flags.StringVar(&u.tags.Testbed, "testbed", "", "record the machine's `NAME` in place of the file's")
	flags.StringVar(&u.tags.Label, "label", "", "give the report this `TITLE` in place of the file's")
	flags.BoolVar(&u.public, "public", false, "show a public server's visitors even a run on your own files; --public=false hides any run")
	flags.StringVar(&u.baseline, "baseline", "", "compare the run with the newest of `BRANCH`, and exit with 1 if it is worse")
	flags.StringSliceVar(&u.thresholds, "threshold", nil, "with --baseline, allow growth of `METRIC=PERCENT`, as bench compare does")
	flags.Var(u.format, "format", "with --baseline, print the verdict in this format")
	tokenFlag(flags, &u.token)
	return cmd
}

func (u *runUpload) parse(cmd *cobra.Command, args []string) (err error) {
	flags := cmd.Flags()
	switch {
	case flags.Changed("baseline") && u.baseline == "":
		return errors.New("--baseline cannot be empty") // An unset variable must not turn the gate off.
	case u.baseline == "" && (flags.Changed("threshold") || flags.Changed("format")):
		return usageError(cmd, errors.New("--threshold and --format need --baseline"))
	case u.baseline != "" && len(args) > 2:
		return usageError(cmd, errors.New("--baseline judges one run at a time"))
	}
	if err := cmp.Or(u.tags.Check(), fromEnvironment(flags, "token")); err != nil {
		return err
	}
	if flags.Changed("public") {
		u.options.Public = &u.public
	}
	u.address, err = parseServerURL(args[0])
	if err != nil {
		return err
	}
	u.server, err = client.New(u.address.String(), client.Options{Token: u.token})
	return err
}

// read tags the runs and checks them as the server will, so that it gets none if one is bad.
func (u *runUpload) read(paths []string) ([]*bench.Run, error) {
	runs, err := readRuns(paths, "")
	if err != nil {
		return nil, err
	}
	for i, run := range runs {
		run.Label = cmp.Or(u.tags.Label, run.Label)
		run.Commit = cmp.Or(u.tags.Commit, run.Commit)
		run.Branch = cmp.Or(u.tags.Branch, run.Branch)
		run.Testbed = cmp.Or(u.tags.Testbed, run.Testbed)
		if _, err := bench.ParseUntrustedRun(run.JSON()); err != nil {
			return nil, fmt.Errorf("%s: %w", paths[i], err)
		}
	}
	return runs, nil
}

// send returns the address that the run has on the server.
func (u *runUpload) send(ctx context.Context, path string, run *bench.Run) (string, error) {
	kept, err := u.server.ImportRun(ctx, run.JSON(), u.options)
	if err != nil {
		return "", fmt.Errorf("%s: %w", path, err)
	}
	return u.addressOf(kept.ID), nil
}

func (u *runUpload) addressOf(id string) string {
	return u.address.JoinPath("v1", "runs", id).Redacted()
}

// sendAndJudge uploads a run whatever the verdict, so that the history shows regressions too.
func (u *runUpload) sendAndJudge(ctx context.Context, path string, run *bench.Run) error {
	thresholds, err := bench.ParseThresholds(u.thresholds...)
	if err != nil {
		return err
	}
	baselineID, err := u.findBaseline(ctx, run)
	if err != nil {
		return err
	}
	address, err := u.send(ctx, path, run)
	if err != nil {
		return err
	}
	notify("the run is at %s", address)
	if baselineID == "" {
		return u.withoutBaseline(run)
	}
	notify("its baseline is %s", u.addressOf(baselineID))
	baseline, err := fetchRun(ctx, u.server, baselineID)
	if err != nil {
		return err
	}
	comparison, err := bench.Compare(baseline, run, thresholds)
	if err != nil {
		return fmt.Errorf("the runs cannot be compared: %w", err)
	}
	if err := comparison.Write(stdout{}, bench.Format(u.format.String())); err != nil {
		return err
	}
	if comparison.Regressions > 0 {
		return exitStatus(1)
	}
	return nil
}

// withoutBaseline lets only the run pass that the next job will be judged against. For any other,
// a mistyped branch or testbed would leave the gate open for ever.
func (u *runUpload) withoutBaseline(run *bench.Run) error {
	lack := fmt.Sprintf("nothing was judged: the server has no earlier run of the branch %q on the testbed %q", u.baseline, run.Testbed)
	if run.Branch != u.baseline {
		return fmt.Errorf("%s; check --baseline and --testbed, or first upload a run with --branch %q", lack, u.baseline)
	}
	notify("%s, so this one is the first baseline", lack)
	return nil
}

// findBaseline returns the id of the run to compare with, or "" if there is none. On the baseline's
// own branch it prefers another commit, or a job that failed would pass by being run again.
func (u *runUpload) findBaseline(ctx context.Context, run *bench.Run) (string, error) {
	candidates, err := u.server.Runs(ctx, client.RunFilter{Branch: u.baseline, Testbed: run.Testbed})
	if err != nil {
		return "", err
	}
	sameCommitID := ""
	for _, candidate := range candidates {
		var request bench.Request
		if err := json.Unmarshal(candidate.Request, &request); err != nil {
			return "", err
		}
		sameKind := cmp.Or(request.Kind, bench.Intersect) == run.Kind
		if candidate.Status != runqueue.Done || !sameKind || request.Testbed != run.Testbed {
			continue
		}
		if run.Branch != u.baseline || request.Commit != run.Commit {
			return candidate.ID, nil
		}
		sameCommitID = cmp.Or(sameCommitID, candidate.ID)
	}
	return sameCommitID, nil
}
