package cli

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/setmeet/setmeet/client"
)

// grantEnvironment returns the variables by which `setmeet lock` tells its command of the grant.
// It sets each, even an empty one, so that none is left from an outer lock.
func grantEnvironment(lockURL *url.URL, origin string, fence uint64) []string {
	return []string{
		"SETMEET_LOCK=" + path.Base(lockURL.Path),
		"SETMEET_FENCE=" + strconv.FormatUint(fence, 10),
		"SETMEET_LOCK_URL=" + withoutUser(lockURL),
		"SETMEET_LOCK_ORIGIN=" + origin,
	}
}

func withoutUser(u *url.URL) string {
	bare := *u
	bare.User = nil
	return bare.String()
}

// parseFence makes a write under `setmeet lock` carry its fence.
func (s *setCall) parseFence(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if flags.Lookup("fence") == nil {
		return nil
	}
	s.explicitFence = flags.Changed("fence")
	err := fromEnvironment(flags, "lock", "fence")
	if err == nil && (s.fenced.Lock != "") != flags.Changed("fence") {
		return errors.New("--lock and --fence go together, as do SETMEET_LOCK and SETMEET_FENCE")
	}
	return err
}

// keepFenceAtHome keeps the fence of the surrounding `setmeet lock` from a server that did not give
// it. The write then goes without, unless the user has asked for the fence. Of any other fence
// nothing is known here, and the server judges it.
func (s *setCall) keepFenceAtHome(ctx context.Context, server *url.URL) error {
	lockURL := os.Getenv("SETMEET_LOCK_URL")
	sameLock := lockURL != "" && s.fenced.Lock == path.Base(lockURL)
	sameFence := strconv.FormatUint(s.fenced.Fence, 10) == os.Getenv("SETMEET_FENCE")
	if !sameLock || !sameFence {
		return nil
	}
	if lockURL == withoutUser(server.JoinPath("v1", "locks", s.fenced.Lock)) {
		return nil
	}

	// Another address may still lead to the same server or cluster.
	status, err := s.client.DescribeLock(ctx, s.fenced.Lock)
	refusal, refused := errors.AsType[*client.Error](err)
	absent := refused && refusal.Status == http.StatusNotFound
	switch {
	case err != nil && !absent:
		return err
	case err == nil && status.Origin == os.Getenv("SETMEET_LOCK_ORIGIN"):
		return nil
	case s.explicitFence:
		return fmt.Errorf("--fence is from %s, and counts only on that server or cluster", lockURL)
	}
	notify("%s is another server's lock, so this write carries no fence", lockURL)
	s.fenced = client.Condition{}
	return nil
}
