package accelerator

import (
	"fmt"
	"strconv"
	"strings"
)

// protocol is the major version of the provider protocol.
type protocol int

// The calls of go-plugin itself.
const (
	brokerMethod   = "/plugin.GRPCBroker/StartStream"
	stdioMethod    = "/plugin.GRPCStdio/StreamStdio"
	shutdownMethod = "/plugin.GRPCController/Shutdown"
)

// window is gRPC's flow-control window. Fixing it spares a ping with each call.
const window = 4 << 20

func (p protocol) schemaMethod() string    { return p.method("GetSchema", "GetProviderSchema") }
func (p protocol) configureMethod() string { return p.method("Configure", "ConfigureProvider") }
func (p protocol) stopMethod() string      { return p.method("Stop", "StopProvider") }
func (p protocol) identityMethod() string {
	return p.method("GetResourceIdentitySchemas", "GetResourceIdentitySchemas")
}

func (p protocol) method(in5, in6 string) string {
	if p == 5 {
		return "/tfplugin5.Provider/" + in5
	}
	return "/tfplugin6.Provider/" + in6
}

// parseHandshake reads the line that a provider prints when it listens: "1|5|unix|PATH|grpc|".
func parseHandshake(line string) (spoken protocol, socket string, err error) {
	if fields := strings.Split(strings.TrimSpace(line), "|"); len(fields) >= 5 {
		major, _ := strconv.Atoi(fields[1])
		if fields[0] == "1" && (major == 5 || major == 6) && fields[2] == "unix" && fields[4] == "grpc" {
			return protocol(major), fields[3], nil
		}
	}
	return 0, "", fmt.Errorf("its first line, %.80q, offers neither protocol 5 nor 6 on a socket", line)
}

// rawCodec passes messages on as they are, so that calls which the protocol gains later work too.
type rawCodec struct{}

func (rawCodec) Name() string                        { return "proto" }
func (rawCodec) Marshal(message any) ([]byte, error) { return *message.(*[]byte), nil }

func (rawCodec) Unmarshal(data []byte, message any) error {
	*message.(*[]byte) = data
	return nil
}
