package oserror

import (
	"net"
	"os"
	"testing"
)

func TestARefusedConnectionIsRecognized(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = listener.Close()
	_, err = net.Dial("tcp", listener.Addr().String())
	if !ConnectionRefused(err) || DiskFull(err) {
		t.Errorf("%v is not recognized", err)
	}
}

func TestAFullDiskIsRecognized(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip("this system has no /dev/full")
	}
	defer full.Close()
	_, err = full.WriteString("key")
	if !DiskFull(err) || ConnectionRefused(err) {
		t.Errorf("%v is not recognized", err)
	}
}
