package server

import (
	"github.com/decodebench/decodebench/engine"
	"github.com/decodebench/decodebench/internal/redact"
)

var errAttached = engine.Unsupported("an attached server is left as it was found")

// Started reports whether the process is ours.
func (s *Server) Started() bool { return s.process != nil }

// Command returns a shell line that starts the server as it runs now, or "" if it was attached to.
func (s *Server) Command() string { return redact.Text(s.command, s.secrets...) }

// Log returns what the server has printed, or "" if it was attached to. It may hold credentials.
func (s *Server) Log() string {
	if s.process == nil {
		return ""
	}
	return s.process.Log()
}

// exited is nil, and so never ready, for an attached server.
func (s *Server) exited() <-chan struct{} {
	if s.process == nil {
		return nil
	}
	return s.process.Exited()
}

// Suspend implements [engine.Process].
func (s *Server) Suspend() error {
	if s.process == nil {
		return errAttached
	}
	return s.process.Suspend()
}

// Resume implements [engine.Process].
func (s *Server) Resume() error {
	if s.process == nil {
		return errAttached
	}
	return s.process.Resume()
}

// ResetPeakRSS implements [engine.Process].
func (s *Server) ResetPeakRSS() error {
	if s.process == nil {
		return errAttached
	}
	return s.process.ResetPeakRSS()
}

// PeakRSS implements [engine.Process].
func (s *Server) PeakRSS() (int64, error) {
	if s.process == nil {
		return 0, errAttached
	}
	return s.process.PeakRSS()
}

// Close stops the server if it is ours.
func (s *Server) Close() error {
	s.client.CloseIdleConnections()
	if s.process != nil {
		s.process.Stop()
	}
	return nil
}

// LoadedFiles implements [engine.Linked].
func (s *Server) LoadedFiles() []string {
	if s.process == nil {
		return nil
	}
	return s.process.LoadedFiles()
}

// PIDs returns the ids of the server's processes, or nil if it was attached to.
func (s *Server) PIDs() []int {
	if s.process == nil {
		return nil
	}
	return s.process.PIDs()
}
