package dimse

import (
	"net"
	"syscall"
)

// quickAck returns a function that turns delayed acknowledgement off, which the kernel turns on again with each reply.
// A sender that keeps Nagle's algorithm and writes a PDU in parts would otherwise wait 40 ms for each image.
func quickAck(conn net.Conn) func() {
	tcp, ok := socket(conn).(*net.TCPConn)
	if !ok {
		return func() {}
	}
	raw, err := tcp.SyscallConn()
	if err != nil {
		return func() {}
	}
	set := func(fd uintptr) { _ = syscall.SetsockoptInt(int(fd), syscall.IPPROTO_TCP, syscall.TCP_QUICKACK, 1) }
	return func() { _ = raw.Control(set) }
}
