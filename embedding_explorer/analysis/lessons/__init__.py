"""What the lessons show, worked out by the product's own code on a made-up corpus."""
