"""Every sentence that crew posts."""
