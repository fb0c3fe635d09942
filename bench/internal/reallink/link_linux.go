package main

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/setmeet/setmeet/bench/internal/runfile"
)

const packetBytesMax = 1500

// openLinks makes a network device for each link, and returns by the link's name the
// address at which this machine's own ports are reached across it.
func openLinks(links []runfile.Link) (map[string]string, error) {
	devices, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(devices, func(d net.Interface) bool { return d.Flags&net.FlagUp != 0 }) {
		return nil, errors.New("this changes the network's settings, so it runs only in a new namespace; use scripts/reallink")
	}
	// Otherwise a connection would begin with what the one before had learned.
	if err := os.WriteFile("/proc/sys/net/ipv4/tcp_no_metrics_save", []byte("1"), 0); err != nil {
		return nil, err
	}
	steps := []string{"link set lo up"}
	hosts := map[string]string{}
	for i, link := range links {
		name := fmt.Sprint("slow", i)
		device, err := openDevice(name)
		if err != nil {
			return nil, fmt.Errorf("cannot make a TUN device: %w", err)
		}
		go mirror(device, link)
		hosts[link.Name] = fmt.Sprintf("10.0.%d.2", i)
		steps = append(steps,
			fmt.Sprintf("address add 10.0.%d.1/32 dev %s", i, name),
			fmt.Sprintf("link set %s up txqueuelen 10000", name),
			// CUBIC is Linux's default, whatever this machine has chosen.
			fmt.Sprintf("route add %s dev %s congctl cubic", hosts[link.Name], name))
	}
	ip := exec.Command("ip", "-batch", "-")
	ip.Stdin = strings.NewReader(strings.Join(steps, "\n") + "\n")
	ip.Stderr = os.Stderr
	return hosts, ip.Run()
}

// openDevice returns the descriptor of a new TUN device, which lasts as long as the process.
func openDevice(name string) (int, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return 0, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	device, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	return device, unix.IoctlIfreq(device, unix.TUNSETIFF, request)
}

// mirror sends each TCP packet back into the device with its two addresses swapped, which
// leaves its checksums right. So one machine is both ends of a connection across the link.
func mirror(device int, link runfile.Link) {
	there := newWire(device, link)
	back := newWire(device, link)
	buffer := make([]byte, packetBytesMax)
	for {
		n, err := unix.Read(device, buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			log.Fatal(err)
		}
		// The offsets are those of an IPv4 header without options, and of TCP's after it.
		isTCP := n >= 40 && buffer[0] == 0x45 && buffer[9] == unix.IPPROTO_TCP
		if !isTCP {
			continue
		}
		data := slices.Clone(buffer[:n])
		copy(data[12:16], buffer[16:20])
		copy(data[16:20], buffer[12:16])
		// The order of the two ports tells a connection's directions apart.
		if bytes.Compare(data[20:22], data[22:24]) < 0 {
			there.send(data)
		} else {
			back.send(data)
		}
	}
}

// A wire is one direction of a link. It knows nothing of TCP.
type wire struct {
	link     runfile.Link
	free     time.Time // It is when the packets so far will have been sent.
	inFlight chan packet
}

type packet struct {
	data []byte
	due  time.Time
}

func newWire(device int, link runfile.Link) *wire {
	w := &wire{link: link, inFlight: make(chan packet, 1<<16)}
	go func() {
		for p := range w.inFlight {
			time.Sleep(time.Until(p.due))
			_, _ = unix.Write(device, p.data) // To TCP, a failure is one more lost packet.
		}
	}()
	return w
}

// send drops a packet that would queue for over a round trip, as a router with the customary buffer does.
func (w *wire) send(data []byte) {
	now := time.Now()
	if w.free.Sub(now) > w.link.RoundTrip() {
		return
	}
	if w.free.Before(now) {
		w.free = now
	}
	seconds := 8 * float64(len(data)) / w.link.BitsPerSecond
	w.free = w.free.Add(time.Duration(seconds * float64(time.Second)))
	w.inFlight <- packet{data: data, due: w.free.Add(w.link.RoundTrip() / 2)}
}
