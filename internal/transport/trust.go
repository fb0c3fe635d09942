package transport

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"

	"github.com/setmeet/setmeet/internal/failure"
)

// CodeUntrusted is a server whose certificate no trusted authority has signed.
const CodeUntrusted failure.Code = "untrusted"

var errUntrusted = failure.New(CodeUntrusted, "the server is not trusted").Advise("if its authority is your own, name that in {ca-cert}")

// TLSConfig is for every connection to a server. Until Trust, it has only the system's authorities.
var TLSConfig = &tls.Config{}

// Trust makes the process trust the certificates in a file, as well as the system's. It
// must be called before the first request. SSL_CERT_FILE would not do, since macOS and
// Windows ignore it.
func Trust(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	authorities, err := x509.SystemCertPool()
	if err != nil {
		authorities = x509.NewCertPool() // The file's authorities are of use without the system's.
	}
	// Windows exports a certificate as DER, and its editors may put a byte order mark before PEM.
	certificate, err := x509.ParseCertificate(content)
	if err == nil {
		authorities.AddCert(certificate)
	} else if !authorities.AppendCertsFromPEM(bytes.TrimPrefix(content, []byte("\ufeff"))) {
		return errors.New("the file has no certificate in PEM or DER form")
	}
	TLSConfig.RootCAs = authorities
	return nil
}

// isUntrusted reports whether another authority would settle an error. macOS does not always
// give that failure a type, so this rules out the failures that have one.
func isUntrusted(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError)) &&
		!errors.As(err, new(x509.HostnameError)) &&
		!errors.As(err, new(x509.CertificateInvalidError))
}
