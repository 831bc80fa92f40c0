"""The laws that ``netcat-grammar verify`` runs. They use only netcat's public names."""
