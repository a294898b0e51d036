"""`benchgate plan`: what lead a set of cases can show."""
