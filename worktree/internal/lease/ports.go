package lease

import (
	"errors"
	"net"
	"syscall"
)

// Ports are handed out from below the range that kernels pick free ones from.
const (
	firstPort     = 20000
	portsPerLease = 10
	maxPortLeases = 1200
)

// ports is a range of ports.
type ports struct {
	first int
	// claim is a UDP socket on the last of them, which keeps the range from the runs of other users
	// and other state folders. It is nil where we may open no socket.
	claim *net.UDPConn
}

// reservePorts takes the range of a number, unless another run has it or a program listens in it.
func reservePorts(number int) (_ ports, isFree bool) {
	p := ports{first: firstPort + number*portsPerLease}
	loopback := net.IPv4(127, 0, 0, 1)
	var err error
	p.claim, err = net.ListenUDP("udp4", &net.UDPAddr{IP: loopback, Port: p.first + portsPerLease - 1})
	for port := p.first; port < p.first+portsPerLease && err == nil; port++ {
		var probe *net.TCPListener
		probe, err = net.ListenTCP("tcp4", &net.TCPAddr{IP: loopback, Port: port})
		if err == nil {
			probe.Close()
		}
	}
	if errors.Is(err, syscall.EADDRINUSE) {
		p.release()
		return ports{}, false
	}
	return p, true
}

func (p ports) release() {
	if p.claim != nil {
		p.claim.Close()
	}
}
