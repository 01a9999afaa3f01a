"""Makes and scores bundles. Nothing else imports torch."""
