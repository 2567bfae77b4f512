"""What a site admin watches: workers, queues, failures, metrics, and what admins have done."""
