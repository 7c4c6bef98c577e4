"""The Nexmark benchmark: an online auction's people, auctions and bids, and queries over them."""
