package e2e

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os/exec"
	"testing"
	"time"
)

// Package api tests what these settings do. This shows that each flag reaches its setting.
func TestAccessFlags(t *testing.T) {
	t.Parallel()
	s := startServer(t, "--token=full", "--read-token=read", "--public", "--allow-origin=https://app.example", "--allow-host=sets.example")
	s.call("GET /v1/sets", "", "Host: sets.example", "Origin: https://app.example").want(t, 200, "")
	s.call("GET /v1/sets", "", "Host: other.example").want(t, 403, "--allow-host")
	s.call("GET /metrics", "").want(t, 401, "")
	s.call("GET /metrics", "", "Authorization: Bearer read").want(t, 200, "")
	s.call("PUT /v1/sets/a", "x", "Authorization: Bearer read").want(t, 403, "")
	s.call("PUT /v1/sets/a", "x", "Authorization: Bearer full").want(t, 201, "")
	s.call("GET /v1/sets/a/intersect", "", handshake...).want(t, 401, "no public set")
	s.open(t, "a", "read")
}

// selfSigned returns the files of a certificate for 127.0.0.1.
func selfSigned(t *testing.T) (cert, key string) {
	public, private, _ := ed25519.GenerateKey(nil)
	form := &x509.Certificate{IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true}
	write := func(kind string, der []byte) string {
		return writeFile(t, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, form, form, public, private))), write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func TestTLS(t *testing.T) {
	t.Parallel()
	cert, key := selfSigned(t)
	s := startServer(t, "--tls-cert", cert, "--tls-key", key)
	cmd := exec.Command("sh", "-ec", `
		setmeet sets ls $URL 2>&1 | grep -o -e --ca-cert
		setmeet sets ls http${URL#https} 2>&1 | grep -o "use https"
		export SSL_CERT_FILE=$SETMEET_TLS_CERT
		seq 5 | setmeet sets put $URL/v1/sets/a -
		seq 5 9 | setmeet intersect - $URL/v1/sets/a
		SETMEET_LISTEN=${URL#https://} setmeet health`)
	cmd.Env = append(cmd.Environ(), "URL="+s.url, "SETMEET_TLS_CERT="+cert)
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "--ca-cert\nuse https\nsetmeet: a has 5 keys\n5\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
