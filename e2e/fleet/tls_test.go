//go:build fleet

package fleet

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"testing"
	"time"

	"github.com/ralph-squad/ralph/internal/dev/testkit"
)

// TestMutualTLS uses the settings of docs/fleet.md, with a proxy in front of the server.
func TestMutualTLS(t *testing.T) {
	t.Parallel()
	server := testkit.NewServer(t).Start()
	r := testkit.New(t)
	fleet := r.Fleet(server)
	proxy := writeCertificate(r, "proxy")
	clients := x509.NewCertPool()
	clients.AddCert(writeCertificate(r, "client").Leaf)
	listener, err := tls.Listen("tcp", "127.0.0.1:0", &tls.Config{
		Certificates: []tls.Certificate{proxy},
		ClientAuth:   tls.RequireAndVerifyClientCert,
		ClientCAs:    clients,
		NextProtos:   []string{"h2"},
	})
	testkit.Equal(t, "the error of the proxy", err, nil)
	r.Env = append(r.Env,
		"TEMPORAL_ADDRESS="+forward(t, listener, server.Address),
		"TEMPORAL_TLS_CLIENT_CERT_PATH="+r.Note("client.pem"),
		"TEMPORAL_TLS_CLIENT_KEY_PATH="+r.Note("client.key"))
	r.Ralph("run", r.Plan(oneStep), "--fleet").Want(3, "Temporal server at", "unknown authority")

	r.Env = append(r.Env, "TEMPORAL_TLS_SERVER_CA_CERT_PATH="+r.Note("proxy.pem"))
	fleet.Worker("one")
	r.Ralph("run", r.Plan(oneStep), "--fleet").Want(0, "(on one)")
}

// writeCertificate makes a self-signed certificate for loopback, as NAME.pem and NAME.key in Scratch.
func writeCertificate(r *testkit.Repo, name string) tls.Certificate {
	public, private, err := ed25519.GenerateKey(nil)
	testkit.Equal(r.T, "the error of a key", err, nil)
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotAfter:    time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	testkit.Equal(r.T, "the error of a certificate", err, nil)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	testkit.Equal(r.T, "the error of a key's encoding", err, nil)
	r.Write(r.Note(name+".pem"), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	r.Write(r.Note(name+".key"), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	pair, err := tls.LoadX509KeyPair(r.Note(name+".pem"), r.Note(name+".key"))
	testkit.Equal(r.T, "the error of a key pair", err, nil)
	return pair
}
