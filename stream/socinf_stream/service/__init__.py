"""The running service, whatever feeds it: scoring loops, their results, and the web port."""
