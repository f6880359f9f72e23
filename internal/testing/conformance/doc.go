// Package conformance has only tests. They run the keydiff command against every
// kind of target, on real servers.
package conformance
