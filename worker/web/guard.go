package web

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"swarm/worker/tool"
)

// connectTimeout is for one address, so that a dead one leaves time for the next.
const connectTimeout = 5 * time.Second

// guard makes connections to public addresses only. It dials the very address
// that it checked, so a name cannot resolve one way for the check and another for the call.
type guard struct {
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial   func(ctx context.Context, network, address string) (net.Conn, error)
	hosts  []string // allowed whatever they resolve to, with or without a port
	ranges []netip.Prefix
}

// allow adds the entries of web.allow.
func (g *guard) allow(entries []string) error {
	for _, entry := range entries {
		if prefix, err := netip.ParsePrefix(entry); err == nil {
			g.ranges = append(g.ranges, prefix)
		} else if addr, err := netip.ParseAddr(entry); err == nil {
			g.ranges = append(g.ranges, netip.PrefixFrom(addr, addr.BitLen()))
		} else if entry == "" || strings.ContainsAny(entry, "/* ") {
			return fmt.Errorf("web.allow in swarm.yaml: %q is no host, host:port, address or range such as 10.0.0.0/8", entry)
		} else {
			g.hosts = append(g.hosts, strings.ToLower(entry))
		}
	}
	return nil
}

func (g *guard) connect(ctx context.Context, network, address string) (net.Conn, error) {
	address = strings.ToLower(address)
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.lookup(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	named := slices.Contains(g.hosts, host) || slices.Contains(g.hosts, address)
	var errs []error
	for _, addr := range addrs {
		addr = addr.Unmap().WithZone("")
		if !named && !isPublic(addr) && !slices.ContainsFunc(g.ranges, func(p netip.Prefix) bool { return p.Contains(addr) }) {
			continue
		}
		conn, err := g.dial(ctx, network, net.JoinHostPort(addr.String(), port))
		if err == nil {
			return conn, nil
		}
		errs = append(errs, err)
	}
	if errs == nil {
		return nil, tool.Errorf("denied", "%s is not a public address; only web.allow in swarm.yaml can permit it", host)
	}
	return nil, errors.Join(errs...)
}

func isPublic(addr netip.Addr) bool {
	in := func(ranges ...string) bool {
		return slices.ContainsFunc(ranges, func(r string) bool { return netip.MustParsePrefix(r).Contains(addr) })
	}
	if in("64:ff9b::/96") { // NAT64 leads to the IPv4 address in its last bytes
		return isPublic(netip.AddrFrom4([4]byte(addr.AsSlice()[12:])))
	}
	if addr.Is6() {
		return in("2000::/3") && !in("2002::/16", "2001::/32") // 6to4 and Teredo tunnel to any IPv4 address
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !in("0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4")
}
