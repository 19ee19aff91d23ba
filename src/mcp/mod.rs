//! Serves the commands to a coordinating agent.
