package embedded

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const serverName = "localhost"

// An identity is a folder's key and self-signed certificate. Both ends of
// every connection present it and trust nothing else, so being able to read
// the folder is what grants access.
type identity struct {
	certificate tls.Certificate
	trusted     *x509.CertPool
}

// ensureIdentity loads the identity at path, after making one if there is none.
func ensureIdentity(path string) (*identity, error) {
	id, err := loadIdentity(path)
	if !errors.Is(err, os.ErrNotExist) {
		return id, err
	}
	encoded, err := generateIdentity()
	if err != nil {
		return nil, fmt.Errorf("generate a certificate: %w", err)
	}
	if err := writeAtomically(path, encoded); err != nil {
		return nil, err
	}
	return loadIdentity(path)
}

func loadIdentity(path string) (*identity, error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(encoded, encoded)
	if err != nil {
		return nil, fmt.Errorf("certificate %s is damaged (%w); delete it while no decom runs, and a new one is made", path, err)
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(encoded)
	return &identity{certificate: certificate, trusted: trusted}, nil
}

// generateIdentity returns a certificate and its key as one PEM file, so that
// a crash cannot leave one without the other.
func generateIdentity() ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "decom state folder"},
		DNSNames:    []string{serverName},
		IPAddresses: []net.IP{loopback.AsSlice()},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		// Valid whatever the clock says: the key is as safe as the database
		// beside it, so an expiry could only lock the owner out.
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, time.December, 31, 23, 59, 59, 0, time.UTC),
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, err
	}
	return append(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})...,
	), nil
}

func (id *identity) serverConfig() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{id.certificate},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    id.trusted,
	}
}

func (id *identity) clientConfig() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{id.certificate},
		RootCAs:      id.trusted,
		ServerName:   serverName,
		NextProtos:   []string{"h2"},
	}
}

var _ encryption.TLSConfigProvider = (*identity)(nil)

func (id *identity) GetFrontendServerConfig() (*tls.Config, error) { return id.serverConfig(), nil }

func (id *identity) GetInternodeServerConfig() (*tls.Config, error) { return id.serverConfig(), nil }

func (id *identity) GetFrontendClientConfig() (*tls.Config, error) { return id.clientConfig(), nil }

func (id *identity) GetInternodeClientConfig() (*tls.Config, error) { return id.clientConfig(), nil }

func (id *identity) GetRemoteClusterClientConfig(string) (*tls.Config, error) {
	return id.clientConfig(), nil
}

func (*identity) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}
