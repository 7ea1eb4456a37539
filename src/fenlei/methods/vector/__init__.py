"""The methods of the vector space system of Pang, Bu and Bai."""
