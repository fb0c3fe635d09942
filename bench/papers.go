package bench

import (
	"github.com/setmeet/setmeet/bench/internal/papers/kurtzmanber"
	"github.com/setmeet/setmeet/bench/internal/papers/lavault"
	"github.com/setmeet/setmeet/internal/failure"
)

// ReproduceKurtzManber repeats the experiment and checks the analysis of Kurtz and
// Manber's paper on set intersection, with 10 to 100,000 trials for each row of its
// Table 1. The same seed gives the same figures.
func ReproduceKurtzManber(seed uint64, trials int, progress Progress) (*Report, error) {
	if trials < 10 || trials > 100_000 {
		return nil, failure.New(failure.BadOption, "the number of trials is out of range").Advise("{trials} must be from 10 to 100000")
	}
	results, err := kurtzmanber.Run(seed, trials, progress.inSteps(kurtzmanber.Batches, "running sessions"))
	if err != nil {
		return nil, err
	}
	return &Report{document: results.Document, figures: results}, nil
}

// ReproduceLavault checks Lavault's analysis of Naimi and Trehel's lock, with 1,000 to
// 10,000,000 requests for each row of its tables. The same seed gives the same figures.
func ReproduceLavault(seed uint64, requests int, progress Progress) (*Report, error) {
	if requests < 1000 || requests > 10_000_000 {
		return nil, failure.New(failure.BadOption, "the number of requests is out of range").Advise("{requests} must be from 1000 to 10000000")
	}
	results := lavault.Run(seed, requests, progress.inSteps(lavault.Batches, "running requests"))
	return &Report{document: results.Document, figures: results}, nil
}

// inSteps reports a start, and returns a function to call after each of so many equal steps.
func (p Progress) inSteps(steps int, doing string) func() {
	if p == nil {
		return nil
	}
	p(0, doing)
	done := 0
	return func() {
		done++
		p(float64(done)/float64(steps), doing)
	}
}
