// Calls the file that is built with other flags.
float total();

int main() { return total() == 12 ? 0 : 1; }
