package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/setmeet/setmeet/internal/testkit/natstest"
	"github.com/setmeet/setmeet/internal/transport"
	"github.com/setmeet/setmeet/intersect"
)

// A host is a process that has printed the link to its room.
type host struct {
	url    string
	cmd    *exec.Cmd
	stdout bytes.Buffer
	stderr *bufio.Reader
}

func invite(t *testing.T, args ...string) *host {
	t.Helper()
	return startHost(t, exec.CommandContext(t.Context(), "setmeet", append([]string{"invite"}, args...)...))
}

func startHost(t *testing.T, cmd *exec.Cmd) *host {
	t.Helper()
	h := &host{cmd: cmd}
	cmd.Stdout = &h.stdout
	h.stderr = bufio.NewReader(must(cmd.StderrPipe()))
	must(0, cmd.Start())
	line, _ := h.stderr.ReadString('\n')
	link, found := strings.CutPrefix(strings.TrimSpace(line), "invite: ")
	if !found {
		t.Fatalf("%v: %s%s", cmd.Args, line, must(io.ReadAll(h.stderr)))
	}
	h.url = link
	return h
}

// want waits for the host's end, and checks its status, its output and a part of what else it said.
func (h *host) want(t *testing.T, status int, stdout, told string) {
	t.Helper()
	stderr := string(must(io.ReadAll(h.stderr)))
	_ = h.cmd.Wait()
	if h.cmd.ProcessState.ExitCode() != status || h.stdout.String() != stdout || !strings.Contains(stderr, told) {
		t.Errorf("the host ended with %v, %.200q and %q; want %d, %.200q and %q", h.cmd.ProcessState, &h.stdout, stderr, status, stdout, told)
	}
}

// writeTree returns a directory with these files, each given as its name and its content.
func writeTree(t *testing.T, namesAndContents ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		must(0, os.WriteFile(filepath.Join(dir, namesAndContents[i]), []byte(namesAndContents[i+1]), 0o600))
	}
	return dir
}

func writeTable(t *testing.T, text string) string {
	return filepath.Join(writeTree(t, "a.csv", text), "a.csv")
}

// differences returns the output of a diff that finds some.
func differences(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("setmeet", append([]string{"diff", "--format", "jsonl"}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Stderr = &stderr
	out, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != 1 {
		t.Fatalf("%v: %v: %s", args, cmd.ProcessState, &stderr)
	}
	return string(out)
}

func TestRoomBetweenCommands(t *testing.T) {
	t.Parallel()
	wire := startTap(t, startServer(t, "--token", "t"))
	customers := writeTable(t, "id,mail\n1,ANN@secret\n2,bob@secret\n")
	subscribers := writeTable(t, "mail,since\nann@Secret,2020\ncy@secret,2021\n")
	fails(t, "needs a token", "invite", "--key", "mail", wire.url, customers)
	h := invite(t, "--token", "t", "--key", "mail", "-i", wire.url, customers)

	// None of these mistakes uses up the link.
	fails(t, "--share-keys", "intersect", "--only-theirs", subscribers, h.url)
	fails(t, "--share-keys", "diff", subscribers, h.url)
	fails(t, "the host ignores case", "intersect", "--no-ignore-case", subscribers, h.url)
	fails(t, "the host's key is mail", "intersect", "--key", "email", subscribers, h.url)
	fails(t, "the host's keys are single texts", "intersect", "--key", "mail,since", subscribers, h.url)
	fails(t, "the host holds text", "intersect", t.TempDir(), h.url)
	fails(t, "a header that names the host's key", "intersect", writeFile(t, "mail,since\nann@secret,2020\n"), h.url)
	piped := exec.Command("setmeet", "intersect", "--key", "email", "-", h.url)
	piped.Stdin = strings.NewReader("mail,since\n")
	if said, err := piped.CombinedOutput(); err == nil || !strings.Contains(string(said), `no column "email"`) {
		t.Errorf("a guest with a pipe got %v and %q", err, said)
	}
	fails(t, "the link is damaged", "intersect", subscribers, h.url+".")
	if strings.Contains(fails(t, "after your own file", "intersect", h.url, subscribers), filepath.Base(h.url)) {
		t.Error("an error holds the room's id")
	}

	inAddressBar := wire.url + "/#room=" + filepath.Base(h.url)
	said := string(must(exec.Command("setmeet", "intersect", "--token", "elsewhere", subscribers, inAddressBar).CombinedOutput()))
	if !strings.HasSuffix(said, "\nmail,since\nann@Secret,2020\n") || !strings.Contains(said, "test guesses") {
		t.Errorf("the guest got %q", said)
	}
	h.want(t, 0, "id,mail\n1,ANN@secret\n", "test guesses at your keys; no key is sent\nsetmeet: both are told the key's headings: mail")
	requests, frames := wire.heard()
	if !strings.Contains(frames, "text/1+fold") || strings.Contains(strings.ToLower(frames), "secret") || strings.Contains(requests, "elsewhere") {
		t.Errorf("the server got %q and %q", requests, frames)
	}
	if strings.Contains(fails(t, "ask for a new link", "intersect", subscribers, h.url), filepath.Base(h.url)) {
		t.Error("an error holds the room's id")
	}
}

func TestRoomHostPrintsOnlyWhatIsProven(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	h := invite(t, s.url, writeFile(t, numbers(0, 100)))
	run(t, "intersect", "--method", "paper", "--stop", "stable", writeFile(t, numbers(50, 150)), h.url)
	h.want(t, 2, "", "proves nothing")
}

func TestDiffInARoom(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	const myRows = "city,id,seen\nOslo,1,a\nLyon,2,b\nRome,3,c\n"
	theirRows := writeTable(t, "id,city\n1,Oslo\n2,Paris\n4,Bern\n")
	theirTree := writeTree(t, "same", "1", "changed", "2", "old", "3")
	for name, c := range map[string]struct {
		hostFlags, guestArgs []string
		theirs, hostPrints   string
	}{
		"tables":   {[]string{"--key", "id"}, []string{"--key", "id", "--ignore-columns", "seen", "-"}, theirRows, "id,city\n1,Oslo\n2,Paris\n"},
		"trees":    {nil, []string{writeTree(t, "same", "1", "changed", "two", "new", "3")}, theirTree, "old\nsame\n"},
		"excluded": {nil, []string{"--exclude", "changed", writeTree(t, "same", "1", "changed", "two", "new", "3")}, theirTree, "old\nsame\n"},
		"lists":    {[]string{"-v"}, []string{writeFile(t, "a\nb\n")}, writeFile(t, "b\nc\n"), "c\n"},
	} {
		t.Run(name, func(t *testing.T) {
			h := invite(t, append(c.hostFlags, "--share-keys", s.url, c.theirs)...)
			got := differences(t, myRows, append(c.guestArgs, h.url)...)
			want := differences(t, myRows, append(c.guestArgs, c.theirs)...)
			if got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
			h.want(t, 0, c.hostPrints, "the guest may fetch your")
		})
	}

	h := invite(t, "--share-keys", "--key", "id", "-c", s.url, theirRows)
	fails(t, "check --columns", "diff", "--columns", "town", writeTable(t, myRows), h.url) // This leaves the link usable.
	fails(t, "--ignore-columns", "diff", writeTable(t, myRows), h.url)
	h.want(t, 0, "2\n", "the guest's diff did not finish")
}

func TestRoomAcrossReplicas(t *testing.T) {
	t.Parallel()
	args := []string{"--nats", natstest.Lone(t).URL(), "--timeout", "0"}
	first := startServer(t, args...)
	second := startServer(t, args...)
	viaSecond := func(h *host) string { return second.url + strings.TrimPrefix(h.url, first.url) }
	theirs := writeFile(t, numbers(0, 50_000))

	h := invite(t, "--share-keys", first.url, theirs)
	if run(t, "intersect", "--only-theirs", writeFile(t, numbers(49_000, 51_000)), viaSecond(h)) != numbers(0, 49_000) {
		t.Error("the guest got other keys than the host alone has")
	}
	h.want(t, 0, numbers(49_000, 50_000), "")
	second.call("GET /v1/rooms/"+strings.Repeat("A", 34), "").want(t, 404, "no such room")
	second.call("GET /v1/rooms/*.>", "").want(t, 404, "no such room")

	// Once a ninth watcher has its answer, the others are held back until the host leaves.
	h = invite(t, first.url, theirs)
	answers := make(chan int)
	for range 9 {
		go func() { answers <- second.call("GET "+strings.TrimPrefix(h.url, first.url)+"?wait=true", "").status }()
	}
	statuses := map[int]int{<-answers: 1}
	must(0, h.cmd.Process.Kill())
	_ = h.cmd.Wait()
	for range 8 {
		statuses[<-answers]++
	}
	if statuses[200] != 1 || statuses[404] != 8 {
		t.Errorf("the watchers got %v", statuses)
	}

	// A guest who is still reading hears that the host has left.
	h = invite(t, first.url, theirs)
	reading := exec.CommandContext(t.Context(), "setmeet", "intersect", "-", viaSecond(h))
	must(reading.StdinPipe())
	said := bufio.NewReader(must(reading.StderrPipe()))
	must(0, reading.Start())
	must(said.ReadString('\n')) // By its first notice it has the host's terms.
	must(0, h.cmd.Process.Kill())
	_ = h.cmd.Wait()
	if rest := must(io.ReadAll(said)); reading.Wait() == nil || !strings.Contains(string(rest), "its host has left") {
		t.Errorf("the guest said %q", rest)
	}

	// This guest holds its place and says nothing, and no time limit ends these rooms.
	stalled := func() (*host, *transport.Link) {
		h := invite(t, "--timeout", "0", first.url, theirs)
		guest := must(transport.Dial(t.Context(), transport.HTTPClient, must(url.Parse(viaSecond(h))), "", transport.Limits{}))
		must(intersect.ReadOffer(guest))
		second.call("GET "+strings.TrimPrefix(h.url, first.url), "").want(t, 409, "already has its guest")
		return h, guest
	}
	h, guest := stalled()
	_ = guest.Close(nil)
	h.want(t, 2, "", "the other side has left")
	for _, leave := range []func(*host){func(h *host) { must(0, h.cmd.Process.Kill()) }, func(*host) { first.kill() }} {
		h, guest := stalled()
		leave(h)
		_, err := guest.ReadFrame()
		if !strings.Contains(fmt.Sprint(guest.Close(err)), "the other side has left") {
			t.Errorf("the guest got %v", err)
		}
		_ = h.cmd.Wait()
	}
}

// A party can be either side of a room. As the host it has the keys 0 to 9, and as the guest 8 to 11.
type party struct {
	// host returns the link, and what then checks its own result.
	host  func(server string) (link string, check func())
	guest func(link string)
}

const (
	hostInScript  = `await setmeet.invite([..."0123456789"], %s, { shareKeys: true })`
	guestInScript = `await setmeet.intersect(["8", "9", "10", "11"], %s, { onlyTheirs: true }).then((r) => r.matches + ";" + r.onlyTheirs.join(""))`
	guestGets     = "8,9;01234567"
)

func commandParty(t *testing.T) party {
	return party{
		host: func(server string) (string, func()) {
			h := invite(t, "--share-keys", server, writeFile(t, numbers(0, 10)))
			return h.url, func() { h.want(t, 0, "8\n9\n", "") }
		},
		guest: func(link string) {
			if got := run(t, "intersect", writeFile(t, numbers(8, 12)), link); got != "8\n9\n" {
				t.Errorf("the command got %q", got)
			}
		},
	}
}

func nodeParty(t *testing.T) party {
	return party{
		host: func(server string) (string, func()) {
			h := startHost(t, inNode(t, fmt.Sprintf(`const { url, result } = `+hostInScript+`;
				console.error("invite:", url);
				console.log((await result).matches.join())`, quoted(server))))
			return h.url, func() { h.want(t, 0, "8,9\n", "") }
		},
		guest: func(link string) {
			out, err := inNode(t, fmt.Sprintf(`console.log(`+guestInScript+`)`, quoted(link))).CombinedOutput()
			if err != nil || string(out) != guestGets+"\n" {
				t.Errorf("Node got %s, %v", out, err)
			}
		},
	}
}

func tabParty(b tab) party {
	return party{
		host: func(server string) (string, func()) {
			link := b.eval(fmt.Sprintf(`window.room = `+hostInScript+`; return room.url`, quoted(server)))
			return strings.Trim(link, `"`), func() { b.want(`return (await room.result).matches`, `["8","9"]`) }
		},
		guest: func(link string) { b.want(fmt.Sprintf(`return `+guestInScript, quoted(link)), quoted(guestGets)) },
	}
}

func TestRoomInEveryPairing(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--public", "--token", "t")
	h := invite(t, "--key", "mail", "-i", s.url, writeTable(t, "mail\nANN@x\n"))
	b := openTab(t, h.url)
	b.want(`window.setmeet = await import("/setmeet.js"); return [location.pathname, document.referrer]`, `["/",""]`)

	// A tab adopts the host's rules and its key, and a refusal leaves the link usable.
	b.want(`const url = `+quoted(h.url)+`;
		const table = new File(["id,mail\n1,Ann@X\n2,bob@x\n"], "a.csv");
		const refusal = await setmeet.intersect(table, url, { onlyTheirs: true }).catch((e) => e.problem.code);
		return [refusal, (await setmeet.describeRoom(location.href)).key_columns, (await setmeet.intersect(table, url)).matches]`,
		`["no-elements",["mail"],["1,Ann@X"]]`)
	h.want(t, 0, "mail\nANN@x\n", "")

	b.want(`const phases = new Set();
		const { url, result } = await setmeet.invite(["a"], "/", { onProgress: ({ phase }) => phases.add(phase), timeout: 0 });
		const socket = new WebSocket(url.replace("http", "ws") + "/intersect", "setmeet.v1");
		socket.onmessage = ({ data }) => data.size > 1 && socket.close();
		return [await result.catch((e) => [e.code, e.problem.code]), ...phases]`,
		`[["unreachable","peer-left"],"loading","hashing","waiting","session"]`)

	// A guest that is still hashing has not taken its place, and yet hears that the host has left.
	h = invite(t, s.url, writeFile(t, "a\n"))
	b.eval(`const chunk = new Blob(["key\n".repeat(250_000)]);
		await new Promise((hashing) => {
			const onProgress = ({ phase }) => (window.phase = phase) === "hashing" && hashing();
			window.guest = setmeet.intersect(new Blob(Array(200).fill(chunk)), ` + quoted(h.url) + `, { onProgress }).catch((e) => e.status);
		})`)
	must(0, h.cmd.Process.Kill())
	_ = h.cmd.Wait()
	b.want(`return [await guest, phase]`, `[404,"hashing"]`)

	parties := []party{commandParty(t), nodeParty(t), tabParty(b)}
	for _, host := range parties {
		for _, guest := range parties {
			link, check := host.host(s.url)
			guest.guest(link)
			check()
		}
	}
}
