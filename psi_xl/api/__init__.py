"""What `import psi_xl` offers."""
